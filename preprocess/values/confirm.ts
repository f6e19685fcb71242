import { chunks } from "../../core/chunks.ts";
import { TabiyaError } from "../../core/errors.ts";
import { MAX_ROWS } from "../../core/result.ts";
import type { ValueMatch } from "../../core/retrieval.ts";
import { type Dialect, qualifiedName, type Schema, type Table } from "../../core/schema.ts";
import { quoteStandardName, quoteText } from "../../sql/quote.ts";
import { type Read, tableSql } from "../profile/read.ts";

/** The longest values then still make a statement that D1 takes. */
const VALUES_PER_QUERY = 200;

type Located = Omit<ValueMatch, "score">;

/** Keeps a match in one of `schema`'s tables only if `read` finds its value now. Other matches pass. */
export async function confirmed(
  matches: ValueMatch[][],
  { tables, dialect }: Schema,
  read: Read,
): Promise<ValueMatch[][]> {
  const distinct = [...new Map(matches.flat().map((match) => [valueKey(match), match])).values()];
  const names = new Set(tables.map(qualifiedName));
  const queries = tables.flatMap((table) => {
    const own = distinct.filter((match) => match.table === qualifiedName(table));
    return chunks(own, VALUES_PER_QUERY).map((some) => findNow(some, table, dialect, read));
  });
  const found = new Set((await Promise.all(queries)).flat().map(valueKey));
  return matches.map((some) =>
    some.filter((match) => !names.has(match.table) || found.has(valueKey(match))),
  );
}

export function valueKey({ table, column, value }: Located): string {
  return JSON.stringify([table, column, value]);
}

/** One pass over the table serves all its columns. It returns what is stored, whatever the collation. */
async function findNow(
  wanted: Located[],
  table: Table,
  dialect: Dialect,
  read: Read,
): Promise<Located[]> {
  const columns = [...new Set(wanted.map(({ column }) => column))];
  const cells = columns.map((column) => {
    const name = quoteStandardName(column);
    const text = dialect === "sqlite" ? name : `CAST(${name} AS text)`;
    const values = wanted.filter((each) => each.column === column && !each.value.includes("\0"));
    const list = values.map(({ value }) => quoteText(value)).join(", ") || "NULL";
    return `CASE WHEN ${text} IN (${list}) THEN ${text} END`;
  });
  try {
    const sql = `SELECT DISTINCT ${cells.join(", ")} FROM ${tableSql(table)}`;
    const { rows } = await read(sql, MAX_ROWS);
    return rows.flatMap((row) =>
      columns.flatMap((column, at) => {
        const value = row[at];
        return typeof value === "string" ? { table: qualifiedName(table), column, value } : [];
      }),
    );
  } catch (error) {
    if (error instanceof TabiyaError) {
      return [];
    }
    throw error;
  }
}
