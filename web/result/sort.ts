import type { Cell, ColumnType, Result } from "../../client/index.ts";
import { isNumeric } from "./cells.ts";

export interface Order {
  column: number;
  direction: "ascending" | "descending";
}

const DECIMAL = /^-?\d+(\.\d+)?$/;

const words = new Intl.Collator(undefined, { numeric: true });

/** A sorted copy of the rows. NULL comes last either way, and equal rows keep their order. */
export function sortedRows({ columns, rows }: Result, { column, direction }: Order): Cell[][] {
  const type = columns[column]?.type ?? "text";
  const sign = direction === "ascending" ? 1 : -1;
  return rows.toSorted((left, right) => {
    const [a = null, b = null] = [left[column], right[column]];
    if (a === null || b === null) {
      return Number(a === null) - Number(b === null);
    }
    return sign * compare(a, b, type);
  });
}

function compare(a: Cell, b: Cell, type: ColumnType): number {
  const [isNumberA, isNumberB] = [isNumber(a, type), isNumber(b, type)];
  if (isNumberA && isNumberB) {
    return compareNumbers(String(a), String(b));
  }
  if (isNumberA || isNumberB) {
    return isNumberA ? -1 : 1;
  }
  const [textA, textB] = [String(a), String(b)];
  // A collator would read the fractions of seconds as whole numbers, and put .5 before .25.
  const isClock = /\d:\d\d:\d\d/.test(textA) && /\d:\d\d:\d\d/.test(textB);
  return isClock ? order(textA, textB) : words.compare(textA, textB);
}

/** In a `mixed` column, an integer beyond 2^53 is text that only its length gives away. */
function isNumber(cell: Cell, type: ColumnType): boolean {
  if (typeof cell !== "string") {
    return typeof cell === "number";
  }
  return isNumeric(type) ? cell !== "NaN" : type === "mixed" && /^-?[1-9]\d{15,18}$/.test(cell);
}

/** Doubles settle all but a tie, which rounding may have made. */
function compareNumbers(a: string, b: string): number {
  const rough = order(Number(a), Number(b));
  if (rough !== 0 || !DECIMAL.test(a) || !DECIMAL.test(b)) {
    return rough;
  }
  const places = Math.max(a.length, b.length);
  const scaled = (text: string): bigint => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(places, "0"));
  };
  return order(scaled(a), scaled(b));
}

function order<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}
