import { type ErrorCode, TabiyaError } from "../../../core/errors.ts";
import type { Schema } from "../../../core/schema.ts";

/** The source's own words for these can name hidden tables, or count hidden rows. */
const PLAIN_WORDS: Partial<Record<ErrorCode, string>> = {
  query_too_costly:
    "The query was not run, as it could cost too much. Read fewer rows, join with = on keys, and use a join in place of a subquery that runs for each row.",
  schema_changed: "The database has changed since its schema was read. Try again.",
  source_invalid: "The database cannot be read as it is set up. Tell its owner.",
  source_unavailable: "The database did not answer. Try again shortly.",
};

/** From the first quote to the last, since engines do not escape the quotes within a value. */
const QUOTED_SPAN = /["'].*["']|["'].*/s;

/** What a source reported of a statement that holds a policy's text, as an end user may hear it. */
export function discreetly(error: TabiyaError, visible: Schema): TabiyaError {
  const { code, message } = error;
  const isEngines = code === "sql_failed" || message.startsWith("The query hit a limit of the");
  const words = isEngines ? withoutQuotedValues(message, visible) : message;
  return new TabiyaError(code, PLAIN_WORDS[code] ?? words);
}

export function brokenRule(): TabiyaError {
  return new TabiyaError(
    "policy_invalid",
    "This role's rule for a table in the query cannot be run with this token's claims. Tell the database's owner.",
  );
}

/**
 * Keeps quoted text only if it is a column of the caller's own, as in "must appear in the GROUP BY".
 * Whether it occurs in their SQL must not decide, or they could test guesses at a hidden value.
 */
function withoutQuotedValues(message: string, { tables }: Schema): string {
  const columns = new Set(tables.flatMap((table) => table.columns.map(({ name }) => name)));
  return message.replace(QUOTED_SPAN, (span) => {
    const [, column] = /^"\w+\.([^"]+)"$/.exec(span) ?? [];
    return column !== undefined && columns.has(column) ? span : '"…"';
  });
}
