import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import { shopStatements } from "../../../cli/sample/shop.ts";
import { untilStudied } from "../../../cli/workspace.ts";
import type { DatabaseSummary } from "../../../core/database.ts";
import type { Result } from "../../../core/result.ts";
import type { Table } from "../../../core/schema.ts";
import { quoteStandardName as name, quoteText } from "../../../sql/quote.ts";
import type { WideSchema } from "../context/data.ts";
import { creationScript, descriptionsOf } from "../context/upload.ts";
import type { Script } from "./slow-model.ts";

export interface Workload {
  label: string;
  database: string;
  /** All different. */
  scripts: Script[];
}

export async function upload(
  api: Api,
  database: string,
  filename: string,
  body: string | Uint8Array,
): Promise<DatabaseSummary> {
  await api.json("PUT", `${databasePath(database)}?filename=${filename}`, { headers: {}, body });
  return untilStudied(api, database);
}

/** Chinook, or with no data folder the sample shop. Each question names a stored value and needs a join. */
export async function smallWorkload(api: Api, data: string | undefined): Promise<Workload> {
  const database = data === undefined ? "shop" : "chinook";
  const { tables } = await (data === undefined
    ? upload(api, database, "shop.sql", shopStatements().join(";\n"))
    : upload(
        api,
        database,
        "a.sqlite",
        await readFile(join(data, "samples/chinook/Chinook_Sqlite.sqlite")),
      ));

  const byJoin: Script[][] = [];
  for (const child of tables) {
    for (const join of joinsFrom(child, tables)) {
      const sql = `SELECT DISTINCT ${join.label} FROM ${join.from} ORDER BY 1 LIMIT 100`;
      const path = `${databasePath(database)}/query`;
      const { rows } = await api.json<Result>("POST", path, jsonPayload({ sql }));
      byJoin.push(
        rows.map(([value]) => ({
          question: `How many ${child.name} rows does the ${join.parent} "${value}" have?`,
          sql: `SELECT count(*) FROM ${join.from} WHERE ${join.label} = ${quoteText(String(value))}`,
        })),
      );
    }
  }
  return { label: database, database, scripts: inTurn(byJoin) };
}

/** The merged schema of the context benchmark, with one row in each table, and BIRD's questions. */
export async function wideWorkload(api: Api, { tables, questions }: WideSchema): Promise<Workload> {
  const rows = tables.map((table) => `INSERT INTO ${name(table.name)} DEFAULT VALUES;`);
  await upload(api, "wide", "wide.sql", [creationScript(tables), ...rows].join("\n"));
  await api.json(
    "PUT",
    `${databasePath("wide")}/descriptions`,
    jsonPayload(descriptionsOf(tables)),
  );
  await untilStudied(api, "wide");

  const scripts = questions.bird
    .filter((_, index) => index % 7 === 0)
    .map(({ text, gold }) => ({
      question: text.trim(),
      sql: `SELECT count(*) FROM ${name(gold[0] ?? "")}`,
    }));
  const columns = tables.flatMap((table) => table.columns).length;
  return { label: `${columns.toLocaleString("en")} columns`, database: "wide", scripts };
}

function joinsFrom(
  child: Table,
  tables: Table[],
): { parent: string; from: string; label: string }[] {
  return child.foreignKeys.flatMap(({ columns: [own = ""], references }) => {
    const parent = tables.find((table) => table.name === references.table && table !== child);
    const label = parent?.columns.find((column) => /^(name|title)$/i.test(column.name));
    if (parent === undefined || label === undefined) {
      return [];
    }
    const on = `c.${name(own)} = p.${name(references.columns[0] ?? "")}`;
    const from = `${name(child.name)} c JOIN ${name(parent.name)} p ON ${on}`;
    return [{ parent: parent.name, from, label: `p.${name(label.name)}` }];
  });
}

/** The first of each list, then the second of each, and so on. */
function inTurn<T>(lists: T[][]): T[] {
  const longest = Math.max(...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, at) => lists.flatMap((list) => list[at] ?? [])).flat();
}
