import { Miniflare } from "miniflare";
import { DEFAULT_RESULT_LIMITS } from "../../../core/result.ts";
import { bindingConnection } from "../../../sources/d1/binding.ts";
import { d1Source } from "../../../sources/d1/source.ts";
import { guard } from "../../../sql/guard.ts";

// Through miniflare's proxy each `prepare` is a blocking request of its own. This takes one for a batch.
const RELAY = `export default {
  async fetch(request, { DB }) {
    const statements = (await request.json()).map((it) => it.params ? DB.prepare(it.sql).bind(...it.params) : DB.prepare(it.sql ?? it));
    return DB.batch(statements).then((replies) => Response.json(replies), (error) => new Response(error.message, { status: 500 }));
  },
}`;

/** A real D1 database and a source over it. `trips` holds each round trip's statements and their rows. */
export async function openD1(statements, options) {
  const miniflare = new Miniflare({
    modules: true,
    script: RELAY,
    d1Databases: ["DB"],
    cf: false,
    compatibilityDate: "2026-04-26",
  });
  const db = await miniflare.getD1Database("DB");
  const run = async (...sql) => {
    const reply = await miniflare.dispatchFetch("http://localhost", {
      method: "POST",
      body: JSON.stringify(sql),
    });
    if (!reply.ok) {
      throw new Error(await reply.text());
    }
    return reply.json();
  };
  const relayed = {
    prepare: (sql) => ({ sql, bind: (...params) => ({ sql, params }) }),
    batch: (prepared) => run(...prepared),
  };
  const binding = bindingConnection(relayed);
  if (statements.length > 0) {
    await run(...statements);
  }

  const trips = [];
  const connection = {
    async batch(sql) {
      const results = await binding.batch(sql);
      trips.push({ sql, results });
      return results;
    },
  };
  const source = d1Source(connection, options);
  const schema = await source.describe();
  const check = (sql) => guard(sql, schema).query;
  const read = async (sql, limits) =>
    source.read(check(sql), { ...DEFAULT_RESULT_LIMITS, ...limits });
  const close = () => miniflare.dispose();
  return { db, relayed, run, connection, trips, source, schema, check, read, close };
}

export type OpenD1 = Awaited<ReturnType<typeof openD1>>;

/** Fills a table with a row for each `i` from 1 to `rows`. */
export function fill(table, rows, values) {
  return `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${rows})
    INSERT INTO ${table} SELECT ${values} FROM n`;
}
