import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import type { RunContext } from "../../../agents/step.ts";
import { survey } from "../../../agents/survey/survey.ts";
import { messageOf, TabiyaError } from "../../../core/errors.ts";
import { type Cell, DEFAULT_RESULT_LIMITS, type Result } from "../../../core/result.ts";
import type { Schema } from "../../../core/schema.ts";
import type { DatabaseView } from "../../../core/view.ts";
import { inferJoins } from "../../../preprocess/profile/infer-joins.ts";
import { profileTable } from "../../../preprocess/profile/profile-table.ts";
import { type Read, tableSql } from "../../../preprocess/profile/read.ts";
import { BuildTurn } from "../../../preprocess/values/build-turn.ts";
import { textColumns } from "../../../preprocess/values/columns.ts";
import { Lookup } from "../../../preprocess/values/lookup.ts";
import { EMPTY_MANIFEST } from "../../../preprocess/values/manifest.ts";
import { ShardMemory } from "../../../preprocess/values/memory.ts";
import { ShardLoader } from "../../../preprocess/values/shard-loader.ts";
import { ResultBuilder } from "../../../sources/result-builder.ts";
import { readSqliteCatalog } from "../../../sources/sqlite-catalog.ts";
import { guard } from "../../../sql/guard.ts";

export type Context = Pick<RunContext, "question" | "database" | "briefing">;

/** A SQLite file with the Worker's own profiles, inferred joins, value index and guard, in this process. */
export interface Opened {
  view: DatabaseView;
  /** The context that a preset would have for a question. */
  contextFor(text: string): Promise<Context>;
  close(): void;
}

/** Opens a copy, because the driver locks a file by writing beside it. */
export async function openView(file: string): Promise<Opened> {
  const folder = mkdtempSync(join(tmpdir(), "tabiya-benchmark-"));
  writeFileSync(join(folder, "copy.sqlite"), readFileSync(file));
  const db = new sqlite.Database(join(folder, "copy.sqlite"));
  db.exec("PRAGMA locking_mode = EXCLUSIVE");
  const tables = await readSqliteCatalog(async (sql) => db.all(sql).map(Object.values));
  const schema: Schema = { dialect: "sqlite", tables };
  const read: Read = async (sql, maxRows) => run(db, schema, sql, maxRows);
  await describe(schema, read);

  const view: DatabaseView = {
    schema,
    findValues: await indexValues(schema, read),
    findColumns: async (texts) => texts.map(() => []),
    findTables: async () => [],
    knowledge: async () => [],
    execute: async (sql) => ({ sql, result: await read(sql, DEFAULT_RESULT_LIMITS.maxRows) }),
  };
  return {
    view,
    async contextFor(text) {
      const question = { text, history: [] };
      const knowledge = { entries: [], missing: [] };
      const found = await survey(question, knowledge, view);
      const today = { date: "2000-01-01", timezone: "UTC" };
      return { question, database: view, briefing: { ...found, examples: [], knowledge, today } };
    },
    close() {
      db.close();
      rmSync(folder, { recursive: true });
    },
  };
}

function run(db: sqlite.Database, schema: Schema, sql: string, maxRows: number): Result {
  const { query } = guard(sql, schema, { author: "model" });
  const builder = new ResultBuilder(
    query.columns.map((name) => ({ name })),
    { ...DEFAULT_RESULT_LIMITS, maxRows, maxBytes: Number.POSITIVE_INFINITY },
  );
  // The driver keys a row by its columns' names, which may repeat.
  const names = query.columns.map((_, index) => `c${index}`).join(", ");
  try {
    const limit = maxRows + 1;
    const rows = db.all(
      `WITH result_(${names}) AS (${query.sql}) SELECT * FROM result_ LIMIT ${limit}`,
    );
    rows.every((row) => builder.add(Object.values(row) as Cell[]));
  } catch (error) {
    throw new TabiyaError("sql_failed", messageOf(error));
  }
  return builder.finish();
}

async function describe(schema: Schema, read: Read): Promise<void> {
  for (const table of schema.tables) {
    table.rows = Number((await read(`SELECT count(*) FROM ${tableSql(table)}`, 1)).rows[0]?.[0]);
    const profiles = await profileTable(table, "sqlite", read);
    table.columns = table.columns.map((column, at) => ({ ...column, profile: profiles[at] }));
  }
  for (const { table, key } of await inferJoins(schema, read)) {
    schema.tables.find(({ name }) => name === table)?.foreignKeys.push(key);
  }
}

async function indexValues(schema: Schema, read: Read): Promise<DatabaseView["findValues"]> {
  const stored = new Map<string, ArrayBuffer>();
  const loader = new ShardLoader(new ShardMemory(), async (key) => stored.get(key) ?? null);
  const turn = new BuildTurn(EMPTY_MANIFEST, {
    load: (record) => loader.load(record),
    async store(shard) {
      const key = crypto.randomUUID();
      stored.set(key, new Uint8Array(shard.buffer).slice().buffer);
      return key;
    },
    heartbeat() {},
  });
  async function* readAll(sql: string): AsyncIterable<Result> {
    yield await read(sql, Number.MAX_SAFE_INTEGER - 1);
  }
  const { shards } = await turn.run(textColumns(schema, { read, readAll }));
  const lookup = new Lookup(schema, loader);
  return async (texts, limit) => (await lookup.find(shards, texts, limit)).matches;
}
