import { type Token, tokensOf } from "../../../sql/sqlite/tokens.ts";
import type { Rows } from "../../scoring/plain-sqlite.ts";

const TIMESTAMP = /^('\d{4}-\d\d-\d\d)[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?$/;
const FRACTIONAL = /^-?\d+(?:\.\d+(?:e-\d+)?|e-\d+)$/;

/** Sums that are taken in another order differ beyond these digits, which must not decide a tie. */
const TRUSTED_DECIMALS = 8;

const CENTS = new Intl.NumberFormat("en", { maximumFractionDigits: 2, useGrouping: false });

/**
 * What is run for a query, gold or predicted: without `DISTINCT` and `ROUND`. It works on tokens, so
 * literals, `IS DISTINCT FROM` and `DISTINCT ON` are left alone.
 */
export function gradedForm(sql: string): string {
  const tokens = tokensOf(sql);
  const dropped = tokens.flatMap((token, at) => {
    const next = tokens[at + 1]?.name ?? "";
    if (token.name === "DISTINCT" && !["FROM", "ON"].includes(next)) {
      return [token];
    }
    const isRound = token.text.toLowerCase() === "round" && next === "LP";
    return isRound ? [token, ...laterArguments(tokens, at + 1)] : [];
  });
  return [...new Set(dropped)]
    .sort((a, b) => b.offset - a.offset)
    .reduce(
      (rest, { offset, text }) => rest.slice(0, offset) + rest.slice(offset + text.length),
      sql,
    );
}

/** Lists if order counts, and otherwise sets. An empty result never matches. */
export function resultsMatch(predicted: Rows, gold: Rows, ordered: boolean): boolean {
  const form = (rows: Rows): string =>
    (ordered ? linesOf(rows) : [...new Set(linesOf(rows))].sort()).join("\n");
  return gold.length > 0 && form(predicted) === form(gold);
}

/** Each row as one text, with timestamps as dates, two decimals, and JSON's keys in order. */
export function linesOf(rows: Rows): string[] {
  return rows.map((row) => JSON.stringify(row.map(normalised)));
}

function normalised(cell: string): string {
  if (FRACTIONAL.test(cell)) {
    const cents = CENTS.format(Number(Number(cell).toFixed(TRUSTED_DECIMALS)));
    return cents === "-0" ? "0" : cents;
  }
  return /^'\s*[[{]/.test(cell) ? `'${sortedJson(cell.slice(1))}` : cell.replace(TIMESTAMP, "$1");
}

function sortedJson(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), (_, value) =>
      typeof value === "object" && value !== null && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    );
  } catch {
    return text;
  }
}

/** The tokens of a call from its first comma to just before its closing bracket. */
function laterArguments(tokens: Token[], opening: number): Token[] {
  let depth = 0;
  let comma: number | undefined;
  for (let at = opening; at < tokens.length; at++) {
    const name = tokens[at]?.name;
    depth += Number(name === "LP") - Number(name === "RP");
    if (depth === 0) {
      return tokens.slice(comma ?? at, at);
    }
    comma ??= depth === 1 && name === "COMMA" ? at : undefined;
  }
  return [];
}
