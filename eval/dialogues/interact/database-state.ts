import { quoteName, quoteText } from "../../../sql/quote.ts";
import { digest } from "../../files.ts";
import type { PlainSqlite, Rows } from "../../scoring/plain-sqlite.ts";
import { linesOf } from "./matching.ts";

const OBJECTS = `
  SELECT type, name, lower(tbl_name) FROM sqlite_schema
  WHERE type <> 'index' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
  ORDER BY lower(name), type`;

/** Indexes are known by what they cover, and not by name. Those of keys are part of their table. */
const INDEXES = `
  SELECT lower(t.name), i."unique", i.partial,
    (SELECT group_concat(lower(name), ',' ORDER BY seqno) FROM pragma_index_info(i.name))
  FROM sqlite_schema t, pragma_index_list(t.name) i
  WHERE t.type = 'table' AND i.origin = 'c'
  ORDER BY 1, 2, 3, 4`;

/**
 * A digest of what a database holds: its objects, the names of their columns, and their rows in any
 * order. Throws if a view cannot be read.
 */
export async function stateOf(sqlite: PlainSqlite, file: string): Promise<string> {
  async function read(sql: string): Promise<Rows> {
    const execution = await sqlite.run(file, sql);
    if ("error" in execution) {
      throw new Error(execution.error);
    }
    return execution.rows;
  }

  const parts: unknown[] = [await read(INDEXES)];
  for (const row of await read(OBJECTS)) {
    const [type, name = "", table] = row.map((cell) => cell.slice(1));
    parts.push([type, name.toLowerCase(), table]);
    if (type !== "trigger") {
      parts.push(await read(`SELECT lower(name) FROM pragma_table_xinfo(${quoteText(name)})`));
      parts.push(digest(linesOf(await read(`SELECT * FROM ${quoteName(name)}`)).sort()));
    }
  }
  return digest(parts);
}
