import { type ErrorCode, TabiyaError } from "../../core/errors.ts";
import { schemaChanged } from "../../sql/schema-changed.ts";

/** SQL has no way to raise an error, so a recursion that reaches its limit uses this as a JSON path. */
export const RECURSION_TAG = "recursion passed ";

const SQLITE_FAULT = /:? SQLITE_(?:ERROR|AUTH|CONSTRAINT\w*|TOOBIG|MISMATCH|RANGE|NOMEM)\b.*$/s;

const SPELLED_DIFFERENTLY: Record<string, string> = {
  power: "pow",
  ceiling: "ceil",
  log10: "log",
};

type Explanation = [pattern: RegExp, code: ErrorCode, message: (detail: string) => string];

const SQL_EXPLANATIONS: Explanation[] = [
  [
    new RegExp(`^(?:bad JSON path:|JSON path error near) '${RECURSION_TAG}(\\d+)'`),
    "query_budget_spent",
    (rows) =>
      `A recursive CTE was stopped at ${Number(rows).toLocaleString("en-US")} rows, all that this query's budget allows. Give it a condition that ends it sooner.`,
  ],
  [
    /^string or blob too big/,
    "query_budget_spent",
    () => "A value or row grew past D1's limit of 2 MB. Build shorter values, or select fewer.",
  ],
  [
    /^out of memory/,
    "query_budget_spent",
    () => "The query ran out of D1's memory. Sort or group fewer rows.",
  ],
  [
    /^not authorized to use function: (\w+)/,
    "sql_failed",
    (name) => {
      const other = SPELLED_DIFFERENTLY[name.toLowerCase()];
      return `D1 does not have the function ${name}(). ${other ? `Use ${other}().` : "Do without it."}`;
    },
  ],
  [
    /^too many terms in compound SELECT/,
    "sql_failed",
    () =>
      "D1 allows at most 5 SELECTs in one UNION, INTERSECT or EXCEPT. Nest them in subqueries, five at a time.",
  ],
  [
    /^LIKE or GLOB pattern too complex/,
    "sql_failed",
    () => "D1 allows LIKE and GLOB patterns of at most 50 bytes. Use = or instr() instead.",
  ],
  [
    /^too many (?:columns|terms in (?:ORDER|GROUP) BY)/,
    "sql_failed",
    () => "D1 allows at most 100 columns in a result or subquery. Select fewer.",
  ],
  [
    /^Expression tree is too large/,
    "sql_failed",
    () => "D1 allows expressions at most 100 levels deep. Use IN for a long chain of ORs.",
  ],
  [/^table tabiya_query has \d+ values/, "schema_changed", () => schemaChanged().message],
  [
    /^statement too long/,
    "sql_failed",
    () => "D1 allows statements of at most 100 KB. Write a shorter one.",
  ],
];

const SERVICE_EXPLANATIONS: Explanation[] = [
  [
    /exceeded its (CPU time|memory) limit/,
    "query_budget_spent",
    (limit) => `D1 passed its ${limit} limit and was reset. Ask for less, or filter on an index.`,
  ],
  [/is overloaded/, "source_busy", () => "The D1 database is overloaded. Try again shortly."],
];

/** Turns what D1 reported, through a binding or the REST API, into an error that a caller can act on. */
export function d1Error(reported: string): TabiyaError {
  const isSqlFault = SQLITE_FAULT.test(reported);
  // Offsets and labels belong to a statement that the caller never saw.
  const words = reported
    .replace(/^(?:Error: )?D1_\w*ERROR: /, "")
    .replace(SQLITE_FAULT, "")
    .replace(/ at offset \d+$/, "")
    .replace(/\btabiya_\d+\./, "");
  for (const [pattern, code, message] of isSqlFault ? SQL_EXPLANATIONS : SERVICE_EXPLANATIONS) {
    const match = pattern.exec(words);
    if (match) {
      return new TabiyaError(code, message(match[1] ?? ""));
    }
  }
  return isSqlFault
    ? new TabiyaError("sql_failed", words)
    : new TabiyaError("source_unavailable", `The D1 database did not answer: ${words}`);
}
