import sqlite from "node-sqlite3-wasm";
import { Client } from "pg";
import { DEFAULT_RESULT_LIMITS } from "../../../core/result.ts";
import { postgresSource } from "../../../sources/postgres/source.ts";
import { readSqliteCatalog } from "../../../sources/sqlite-catalog.ts";
import { openD1 } from "../../sources/d1/open-d1.ts";

// Each gives a database's `schema`, the `rows` of a checked query as lists, and `close`.

export async function openSqlite(statements) {
  const db = new sqlite.Database();
  db.exec(statements.join(";"));
  const run = async (sql) => {
    const statement = db.prepare(sql);
    try {
      const positions = [...statement._getColumnNames().keys()];
      const rows = [];
      while (statement._step()) {
        rows.push(Object.values(statement._getRow(positions, false)));
      }
      return rows;
    } finally {
      statement.finalize();
    }
  };
  const schema = { dialect: "sqlite", tables: await readSqliteCatalog(run) };
  return { schema, rows: ({ sql }) => run(sql), close: () => db.close() };
}

export async function openOnD1(statements, options?) {
  const { source, schema, close } = await openD1(statements, options);
  const rows = async (query) => (await source.read(query, DEFAULT_RESULT_LIMITS)).rows;
  return { schema, rows, close };
}

/** Empties the database at `url` first. */
export async function openPostgres(url, statements) {
  const client = new Client(url);
  await client.connect();
  await client.query(
    ["DROP SCHEMA public CASCADE", "CREATE SCHEMA public", ...statements].join(";"),
  );
  await client.query("SET jit = off");
  return {
    schema: await postgresSource(url).describe(),
    rows: async ({ sql }) => (await client.query({ text: sql, rowMode: "array" })).rows,
    close: () => client.end(),
  };
}
