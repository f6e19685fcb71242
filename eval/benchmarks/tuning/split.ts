import { copyFile, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { printName } from "../../../sql/print.ts";
import type { Task } from "../../data/data-set.ts";
import { digest, writeJson } from "../../files.ts";
import type { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import { readSchema } from "../../scoring/query-names.ts";

const HELD_OUT_DATABASES = 20;
const SEED = 1;

export interface Split {
  training: Task[];
  heldOut: Task[];
}

/** Holds out whole databases, and only ones with rows, since any query is right on an empty one. */
export async function split(tasks: Task[], sqlite: PlainSqlite): Promise<Split> {
  const files = new Map(tasks.map(({ database, file }) => [database, file]));
  const rank = (database: string): string => digest([SEED, database]);
  const held = new Set<string>();
  for (const [database, file] of [...files].sort(([a], [b]) => (rank(a) < rank(b) ? -1 : 1))) {
    if (held.size < HELD_OUT_DATABASES && (await hasRows(sqlite, file))) {
      held.add(database);
    }
  }
  return {
    training: tasks.filter(({ database }) => !held.has(database)),
    heldOut: tasks.filter(({ database }) => held.has(database)),
  };
}

/** Writes a folder that `tabiya eval` reads as it does Spider's. */
export async function writeSpiderFolder(folder: string, tasks: Task[]): Promise<void> {
  for (const [database, file] of new Map(tasks.map((task) => [task.database, task.file]))) {
    await mkdir(join(folder, "database", database), { recursive: true });
    await copyFile(file, join(folder, "database", database, `${database}.sqlite`));
  }
  await writeJson(
    join(folder, "dev.json"),
    tasks.map(({ database, question, gold }) => ({ db_id: database, question, query: gold })),
  );
}

async function hasRows(sqlite: PlainSqlite, file: string): Promise<boolean> {
  const { tables } = await readSchema(sqlite, file);
  const probes = tables.map(({ name }) => `EXISTS (SELECT 1 FROM ${printName(name, "sqlite")})`);
  const found = await sqlite.run(file, `SELECT 1 WHERE ${probes.join(" AND ")}`);
  return "rows" in found && found.rows.length > 0;
}
