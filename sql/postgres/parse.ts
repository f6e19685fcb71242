import type * as Pg from "libpg-query";
import { checkDepth, MAX_DEPTH, tooLarge } from "../limits.ts";
import { multipleStatements, noStatement } from "../refusals.ts";
import type { Query } from "../tree.ts";
import { runParser } from "./parser.ts";
import { toStatement } from "./queries.ts";
import type { QuotedColumnRef } from "./raw.ts";

const DOUBLE_QUOTE = 0x22;

/** PostgreSQL's scanner takes quadratic time over a run of operator characters. */
const MAX_OPERATOR_RUN = 1_000;

export function parsePostgres(text: string): Query {
  return toStatement(parseStatement(text));
}

/** One statement in the parser's own tree. */
export function parseStatement(text: string): Pg.Node {
  if (text.match(/[-+*/<>=~!@#%^&|`?]+/g)?.some((run) => run.length > MAX_OPERATOR_RUN)) {
    throw tooLarge(`has more than ${MAX_OPERATOR_RUN} operator characters in a row`);
  }
  const [first, another]: Pg.RawStmt[] = runParser(text).stmts ?? [];
  if (!first?.stmt) {
    throw noStatement();
  }
  if (another) {
    throw multipleStatements();
  }
  // The parser wraps each node in an object that names its type.
  checkDepth(first.stmt, 2 * MAX_DEPTH + 10);
  markQuotedColumns(first.stmt, new TextEncoder().encode(text));
  return first.stmt;
}

/** The parser forgets quotes, but says at which byte each column starts. */
function markQuotedColumns(value: object, source: Uint8Array): void {
  if ("ColumnRef" in value) {
    const column = value.ColumnRef as QuotedColumnRef;
    column.quoted = source[column.location ?? 0] === DOUBLE_QUOTE;
    return;
  }
  for (const child of Object.values(value)) {
    if (typeof child === "object" && child !== null) {
      markQuotedColumns(child, source);
    }
  }
}
