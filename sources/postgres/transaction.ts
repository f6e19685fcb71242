import { Client, type ClientConfig, type FieldDef, type QueryArrayConfig } from "pg";
import { TabiyaError } from "../../core/errors.ts";
import { connectionError, statementError, timeSpent, unavailable } from "./errors.ts";

/** A row as PostgreSQL prints it. */
export type TextRow = (string | null)[];

export interface Reply {
  fields: FieldDef[];
  rows: TextRow[];
}

export interface Timeouts {
  statementMs: number;
  transactionMs: number;
}

/** A write's transaction sees one snapshot, and fails rather than change a row that has moved on since. */
export type Access = "READ ONLY" | "READ WRITE, ISOLATION LEVEL REPEATABLE READ";

const CONNECT_MS = 5_000;
const LOCK_MS = 2_000;
const IDLE_MS = 30_000;
const GOODBYE_MS = 1_000;

/** How much longer than the server the client waits, so that the server's own error arrives first. */
const GRACE_MS = 2_000;

/** The driver holds a whole message in memory, and a row, a plan or an error can be a gigabyte. */
const MAX_MESSAGE_MB = 12;
const MAX_REPLY_MB = 24;

const AS_TEXT = { getTypeParser: () => (text: string) => text };

// Every setting is local, so nothing stays on a connection that a pooler lends to someone else.
const beginSql = ({ statementMs }: Timeouts, access: Access): string => `
  BEGIN ${access};
  SET LOCAL statement_timeout = ${Math.ceil(statementMs)};
  SET LOCAL lock_timeout = ${LOCK_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${IDLE_MS};
  SET LOCAL search_path = pg_catalog;
  SET LOCAL standard_conforming_strings = on;
  SET LOCAL DateStyle = 'ISO, YMD';
  SET LOCAL IntervalStyle = iso_8601;
  SET LOCAL TimeZone = 'UTC';
  SET LOCAL extra_float_digits = 1;
  SET LOCAL bytea_output = hex;
  SET LOCAL client_min_messages = error;
  SET LOCAL max_parallel_workers_per_gather = 0;
  SET LOCAL jit = off`;

/**
 * A transaction on a connection of its own, which ends with it.
 * Statements are pipelined: those sent without waiting for each other share one round trip.
 */
export class Transaction {
  readonly #client: Client;
  readonly #timeouts: Timeouts;
  readonly #dropped = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #messageBytes = 0;
  #replyBytes = 0;

  static async begin(
    config: ClientConfig,
    timeouts: Timeouts,
    access: Access = "READ ONLY",
  ): Promise<Transaction> {
    const transaction = new Transaction(config, timeouts);
    await transaction.#connect(Boolean(config.ssl), access);
    return transaction;
  }

  private constructor(config: ClientConfig, timeouts: Timeouts) {
    this.#timeouts = timeouts;
    this.#client = new Client({
      ...config,
      application_name: "tabiya",
      types: AS_TEXT,
      pipeline: true,
    });
    this.#client.on("error", (error) => this.#drop(error));
  }

  async query(text: string, values: unknown[] = []): Promise<Reply> {
    // The extended protocol refuses a text that holds more than one statement.
    const config: QueryArrayConfig & { queryMode: string } = {
      text,
      values,
      rowMode: "array",
      queryMode: "extended",
    };
    try {
      this.#dropped.signal.throwIfAborted();
      return await this.#untilDropped(this.#client.query<TextRow>(config));
    } catch (error) {
      throw statementError(error, this.#timeouts.statementMs);
    }
  }

  /** Rolls back what was not committed, and disconnects. It never throws, and may be called while statements are in flight. */
  async end(): Promise<void> {
    try {
      await this.query("ROLLBACK");
      this.#dropAfter(GOODBYE_MS);
      await this.#untilDropped(this.#client.end());
    } catch {
      // The connection is gone, and the transaction with it.
    }
    this.#drop();
  }

  /** Disconnects at once, which rolls back too. Statements in flight fail with `reason`. */
  #drop(reason?: unknown): void {
    if (this.#dropped.signal.aborted) {
      return;
    }
    clearTimeout(this.#timer);
    this.#dropped.abort(reason);
    this.#client.connection.stream.removeAllListeners("data");
    this.#client.connection.stream.destroy();
  }

  async #connect(tls: boolean, access: Access): Promise<void> {
    const { statementMs, transactionMs } = this.#timeouts;
    const connectMs = Math.min(CONNECT_MS, statementMs + GRACE_MS);
    this.#dropAfter(connectMs);
    try {
      await this.#untilDropped(this.#client.connect());
    } catch (error) {
      this.#drop(error);
      throw connectionError(error, tls);
    }
    this.#dropAfter(transactionMs + GRACE_MS, timeSpent(transactionMs));
    this.#meterBytes();
    const begun = this.#client.query(beginSql(this.#timeouts, access)).catch((error) => {
      const { message } = statementError(error, statementMs);
      this.#drop(unavailable(`A transaction could not be started. ${message}`));
    });
    if (access !== "READ ONLY") {
      // A write that was sent behind a BEGIN that failed would commit by itself.
      await this.#untilDropped(begun);
    }
  }

  // Racing against one long-lived promise would keep every batch of an export in memory.
  #untilDropped<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.#dropped;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort);
      work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    });
  }

  #dropAfter(ms: number, reason?: unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#drop(reason), ms);
  }

  #meterBytes(): void {
    const { connection } = this.#client;
    connection.on("message", () => {
      this.#messageBytes = 0;
    });
    connection.on("readyForQuery", () => {
      this.#replyBytes = 0;
    });
    connection.stream.on("data", ({ length }: Uint8Array) => {
      this.#messageBytes += length;
      this.#replyBytes += length;
      if (this.#messageBytes > MAX_MESSAGE_MB * 1e6) {
        this.#drop(tooLarge(`${MAX_MESSAGE_MB} MB for one row or message`));
      } else if (this.#replyBytes > MAX_REPLY_MB * 1e6) {
        this.#drop(tooLarge(`${MAX_REPLY_MB} MB for one reply`));
      }
    });
  }
}

/** Awaits statements that were sent together. Once one fails the rest fail too, so it throws the earliest's error. */
export async function together<T extends Promise<unknown>[] | []>(
  statements: T,
): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(statements);
  return Promise.all(statements);
}

function tooLarge(limit: string): TabiyaError {
  return new TabiyaError(
    "query_budget_spent",
    `PostgreSQL sent more than the limit of ${limit}. Select fewer or shorter values.`,
  );
}
