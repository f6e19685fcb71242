import type { Result } from "../../core/result.ts";
import type { Dialect } from "../../core/schema.ts";
import { quoteStandardName, quoteText } from "../../sql/quote.ts";
import type { Filter } from "../../sql/repair/literals.ts";

const MAX_NEIGHBOURS = 200;
const MAX_VALUE_LENGTH = 200;

/** A larger table is only asked whether it holds the text, which an index can answer. */
const MAX_SCANNED_ROWS = 1_000_000;

/** What a column itself says of a text. */
export interface Probed {
  exists: boolean;
  neighbours: string[];
  /** True when the neighbours include every value that is one edit from the text. */
  isExhaustive: boolean;
}

/** One row, whatever the caller's limit on rows, with one cell for each filter. */
export function probeSql(filters: Filter[], dialect: Dialect): string {
  return `SELECT ${filters.map((filter, index) => `${cellSql(filter, dialect)} AS c${index}`).join(", ")}`;
}

export function readProbe(filters: Filter[], { rows, truncated }: Result): Probed[] {
  const cells = truncated ? [] : (rows[0] ?? []);
  return cells.map((cell, index) => {
    const neighbours: string[] = JSON.parse(String(cell ?? "[]"));
    const isScanned = (filters[index]?.table.rows ?? 0) <= MAX_SCANNED_ROWS;
    const isExhaustive = isScanned && neighbours.length < MAX_NEIGHBOURS;
    return { exists: cell === null, neighbours, isExhaustive };
  });
}

/** NULL if the column holds the text, by its own collation. Otherwise its neighbours, as a JSON array. */
function cellSql(filter: Filter, dialect: Dialect): string {
  const { table, text } = filter;
  const from = [table.namespace ?? [], table.name].flat().map(quoteStandardName).join(".");
  const column = `t.${quoteStandardName(filter.column.name)}`;
  const exists = `EXISTS (SELECT 1 FROM ${from} AS t WHERE ${column} = ${quoteText(text)})`;

  const value = `CAST(${column} AS text)`;
  const squashed = `lower(replace(${value}, ' ', ''))`;
  const wanted = text.replaceAll(" ", "").toLowerCase();
  // A table of no rows may be one that was not counted, or whose count the caller may not see.
  const isFew = table.rows > 0 && (filter.column.profile?.distinct ?? table.rows) < MAX_NEIGHBOURS;
  const near = `SELECT ${value} AS v FROM ${from} AS t
    WHERE length(${value}) <= ${MAX_VALUE_LENGTH} ${isFew ? "" : `AND ${sharesAnEnd(squashed, wanted)}`}
    GROUP BY ${column} ORDER BY ${squashed} = ${quoteText(wanted)} DESC LIMIT ${MAX_NEIGHBOURS}`;
  const list = dialect === "sqlite" ? "json_group_array(v)" : "CAST(json_agg(v) AS text)";
  const neighbours =
    table.rows > MAX_SCANNED_ROWS ? "'[]'" : `coalesce((SELECT ${list} FROM (${near}) AS n), '[]')`;
  return `CASE WHEN NOT ${exists} THEN ${neighbours} END`;
}

/** One edit leaves either half of a text as it was. */
function sharesAnEnd(value: string, text: string): string {
  const letters = [...text];
  const half = Math.floor((letters.length - 1) / 2);
  const [head, tail] = [letters.slice(0, half), letters.slice(letters.length - half)];
  return `abs(length(${value}) - ${letters.length}) <= 2
    AND (substr(${value}, 1, ${half}) = ${quoteText(head.join(""))}
      OR substr(${value}, length(${value}) - ${half} + 1) = ${quoteText(tail.join(""))})`;
}
