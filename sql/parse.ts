import type { Dialect } from "../core/schema.ts";
import { checkDepth, MAX_DEPTH, MAX_SQL_LENGTH, tooLarge } from "./limits.ts";
import { parsePostgres } from "./postgres/parse.ts";
import { syntaxError } from "./refusals.ts";
import { parseSqlite } from "./sqlite/parse.ts";
import type { Query } from "./tree.ts";

/** Parses exactly one read. Anything else, and any syntax that the tree cannot hold, is refused. */
export function parseQuery(text: string, dialect: Dialect): Query {
  checkText(text);
  const query = dialect === "sqlite" ? parseSqlite(text) : parsePostgres(text);
  checkDepth(query, MAX_DEPTH);
  return query;
}

/** Refuses text that no parser should be given. */
export function checkText(text: string): void {
  if (text.length > MAX_SQL_LENGTH) {
    throw tooLarge(`is longer than ${MAX_SQL_LENGTH} characters`);
  }
  // Engines stop reading at a NUL, and some encoders let half a surrogate pair swallow a closing quote.
  const stray = text.search(/[\0\p{Surrogate}]/u);
  if (stray >= 0) {
    throw syntaxError(text, stray, "SQL cannot hold a NUL or an incomplete character");
  }
}
