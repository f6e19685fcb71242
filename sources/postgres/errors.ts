import { DatabaseError } from "pg";
import { messageOf, TabiyaError } from "../../core/errors.ts";

/** An error can quote a whole cell. */
const MAX_MESSAGE_LENGTH = 1_000;

const REFUSALS: Record<string, string> = {
  "28P01": "PostgreSQL refused the user name or the password. Check both.",
  "28000":
    "PostgreSQL does not let this role log in from here. Check the role, pg_hba.conf and the URL's sslmode.",
  "3D000": "PostgreSQL has no database of the name in the URL.",
  "42501": "The role may not connect to this database. Grant it CONNECT.",
  "53300": "PostgreSQL has no connection to spare. Try again shortly.",
  "57P03": "PostgreSQL is starting up or shutting down. Try again shortly.",
  "58000": "The server or Hyperdrive could not reach the database. Try again shortly.",
};

/** SQLSTATEs that blame the server or the connection: other SQL would fare no better. */
const OUTAGE = /^(?:08|25P03|40001|53300|57P|58)/;

/** Out of disk, memory or `temp_file_limit`, or past one of PostgreSQL's own size limits. */
const EXHAUSTED = /^5[34]/;

/** Why connecting failed. The driver's and the server's words can hold parts of the URL, so they are dropped. */
export function connectionError(error: unknown, tls: boolean): TabiyaError {
  if (error instanceof TabiyaError) {
    return error;
  }
  if (error instanceof DatabaseError) {
    const refusal = `PostgreSQL refused the connection with SQLSTATE ${error.code}. Its log says why.`;
    return unavailable(REFUSALS[error.code ?? ""] ?? refusal);
  }
  if (/does not support SSL/.test(messageOf(error))) {
    return unavailable(
      "The PostgreSQL server does not offer TLS. Turn it on, or on a network that you trust add sslmode=disable to the URL.",
    );
  }
  if (/^SASL.*password/.test(messageOf(error))) {
    return unavailable("PostgreSQL asks for a password, and the URL has none.");
  }
  const certificate = tls
    ? " Its certificate must come from a public authority; otherwise connect through Hyperdrive."
    : "";
  return unavailable(
    `PostgreSQL could not be reached. Check the host, the port and the firewall.${certificate}`,
  );
}

export function statementError(error: unknown, timeoutMs: number): TabiyaError {
  if (error instanceof TabiyaError) {
    return error;
  }
  if (!(error instanceof DatabaseError)) {
    return unavailable("The connection to PostgreSQL was lost. Try again.");
  }
  const code = error.code ?? "";
  const words = [error.message, error.hint].filter(Boolean).join(". ").slice(0, MAX_MESSAGE_LENGTH);
  if (code === "57014") {
    return timeSpent(timeoutMs);
  }
  if (code === "55P03") {
    return new TabiyaError(
      "query_budget_spent",
      "The query ran out of time waiting for a lock on a table. Try again shortly.",
    );
  }
  if (OUTAGE.test(code)) {
    const message = `PostgreSQL ended the query with SQLSTATE ${code}. Try again.`;
    return new TabiyaError("source_unavailable", message, { cause: { state: code } });
  }
  if (EXHAUSTED.test(code)) {
    return new TabiyaError("query_budget_spent", `The query hit a limit of the server: ${words}`);
  }
  return new TabiyaError("sql_failed", words, { cause: { state: code } });
}

/** The SQLSTATE behind an error. Only that is kept of the server's own, whose detail can quote rows. */
export function stateOf(error: unknown): string {
  const cause = error instanceof TabiyaError ? error.cause : undefined;
  return (cause as { state?: string } | undefined)?.state ?? "";
}

export function timeSpent(ms: number): TabiyaError {
  return new TabiyaError(
    "query_budget_spent",
    `The query was stopped at its time limit of ${ms / 1000} s. Ask for less.`,
  );
}

export function unavailable(message: string): TabiyaError {
  return new TabiyaError("source_unavailable", message);
}
