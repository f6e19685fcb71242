import type { Schema } from "../../../core/schema.ts";
import type { Task } from "../../data/data-set.ts";
import type { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import { readSchema, resolveSql } from "../../scoring/query-names.ts";
import { broken } from "./breakage.ts";
import type { Lesson } from "./capture.ts";
import { tidyGold } from "./gold.ts";

/** Leaves out a question whose gold names a table or column that is not there. */
export async function lessonsOf(tasks: Task[], sqlite: PlainSqlite): Promise<Lesson[]> {
  const schemas = new Map<string, Schema>();
  const lessons: Lesson[] = [];
  for (const task of tasks) {
    const schema = schemas.get(task.file) ?? (await readSchema(sqlite, task.file));
    schemas.set(task.file, schema);
    const sql = tidyGold(task.gold, schema);
    if (resolveSql(sql, schema) !== undefined) {
      lessons.push({ ...task, sql, wrong: broken(sql, schema, task.index) });
    }
  }
  return lessons;
}
