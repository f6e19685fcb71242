import { Buffer } from "node:buffer";
import { cells } from "../../../sql/write/target.ts";
import type { EngineValue } from "../../result-builder.ts";

/**
 * SQL for a query's rows as one text of ASCII letters, digits and signs. That is exact enough to compare,
 * and plain enough to travel in an error message. With `maxLength`, longer cells are cut just past it.
 */
export function packedSql(sql: string, width: number, maxLength?: number): string {
  const columns = cells(width);
  const packed = columns.map((column) => {
    const bytes = maxLength === undefined ? column : `substr(${column}, 1, ${maxLength + 1})`;
    const value = `iif(typeof(${column}) IN ('text', 'blob'), hex(${bytes}), quote(${column}))`;
    return `substr(typeof(${column}), 1, 1) || ${value}`;
  });
  return `(WITH tabiya_packed(${columns}) AS (${sql})
    SELECT coalesce(group_concat(${joined(packed)}, ';'), '') FROM tabiya_packed)`;
}

export function unpack(text: string): EngineValue[][] {
  return text === "" ? [] : text.split(";").map((row) => row.split(",").map(decode));
}

/** Balanced, since D1 limits an expression's depth to 100. */
function joined(terms: string[]): string {
  const half = terms.length >> 1;
  return half === 0
    ? terms.join()
    : `(${joined(terms.slice(0, half))}) || ',' || (${joined(terms.slice(half))})`;
}

function decode(cell: string): EngineValue {
  const value = cell.slice(1);
  switch (cell[0]) {
    case "i":
      return BigInt(value);
    case "r":
      return Number(value.replace("Inf", "Infinity"));
    case "t":
      return Buffer.from(value, "hex").toString();
    case "b":
      return Buffer.from(value, "hex");
    default:
      return null;
  }
}
