import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { postgresSource } from "../../sources/postgres/source.ts";
import { guardWrite } from "../../sql/write.ts";
import { loadPostgresParser, table } from "../sql/fixtures.ts";
import { sqliteBytes } from "../support/files.ts";
import { hasPostgres, runScript, startPostgres } from "../support/postgres.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { startService } from "../support/service.ts";
import { isApplying, startD1Relay } from "./d1-relay.ts";
import { shop } from "./shop.ts";
import { steps } from "./steps.ts";
import { definitionSuite, writeSuite } from "./suite.ts";

let service;
beforeAll(async () => {
  service = await startService({ d1: { REST: "rest" } });
});
afterAll(() => service.stop());

/** `prepare` returns a function that uploads or connects the database. */
function source(db, prepare) {
  const context = { db };
  beforeAll(async () => {
    Object.assign(context, service);
    context.attachAgain = await prepare(context);
    expect((await context.attachAgain()).body).toMatchObject({ name: db });
  });
  return context;
}

async function shopInD1(binding) {
  const d1 = await service.miniflare.getD1Database(binding);
  await d1.batch(shop("sqlite").map((statement) => d1.prepare(statement)));
  return d1;
}

describe("hosted", () => {
  const context = source("hosted", ({ tenant }) => async () => {
    const stored = await tenant.get("/v1/databases/hosted/export");
    const bytes = stored.status === 200 ? stored.bytes : sqliteBytes(shop("sqlite").join(";"));
    return tenant.upload("hosted", "shop.sqlite", bytes);
  });
  const { propose, approve, apply, undo, rows } = steps(context);
  const file = async () => (await context.tenant.get("/v1/databases/hosted/export")).bytes;
  writeSuite(context, "sqlite");
  definitionSuite(context);

  it.each(["DELETE FROM customers", "UPDATE many SET n = hex(zeroblob(200))", "DROP TABLE many"])(
    "restores every byte when it undoes %s",
    async (sql) => {
      const before = await file();
      const answer = await apply(sql);
      expect((await file()).equals(before)).toBe(false);

      const { body } = await undo(answer);
      expect(body).toMatchObject({ status: "answered", change: { state: "undone" } });
      expect((await undo(answer)).body).toEqual(body);
      expect((await approve(answer)).body.code).toBe("conflict");
      expect((await file()).equals(before)).toBe(true);
      expect(await rows("SELECT count(*) FROM many, counter")).toEqual([[2000]]);
    },
  );

  it("has the default preset revise a write that fails its preview", async () => {
    context.model.say(
      sqlBlock("INSERT INTO customers (id) VALUES (60)"),
      sqlBlock("INSERT INTO customers (id, name) VALUES (60, 'Di')"),
    );
    const { body } = await context.tenant.ask("hosted", "Add Di as customer 60", {
      clarify: false,
    });
    expect(body.change.after.rows).toEqual([[60, "Di", null]]);
    expect((await approve(body)).status).toBe(200);
  });

  it("undoes only the last change, and only one that was applied", async () => {
    const first = await apply("UPDATE counter SET n = 100");
    await apply("UPDATE counter SET n = 200");
    expect((await undo(first)).body.code).toBe("conflict");
    expect((await undo(await propose("DELETE FROM counter"))).body.code).toBe("conflict");
    expect((await approve(await propose("SELECT 1"))).body.code).toBe("conflict");
    expect(await rows("SELECT n FROM counter")).toEqual([[200]]);
  });
});

describe("D1 by binding", () => {
  const context = source("d1", async ({ tenant }) => {
    await shopInD1("SAMPLE");
    return () => tenant.connect("d1", { kind: "d1", binding: "SAMPLE", maxRowsRead: 100_000 });
  });
  const { propose, apply, undo } = steps(context);
  writeSuite(context, "sqlite");

  it("takes no DDL, and undoes nothing", async () => {
    expect((await propose("DROP TABLE counter")).code).toBe("sql_unsupported");
    expect((await undo(await apply("UPDATE counter SET n = 5"))).body.code).toBe("conflict");
  });

  it.each([
    "UPDATE counter SET n = (SELECT count(*) FROM many a, many b WHERE a.i < b.i)",
    "INSERT INTO audit SELECT 1 FROM many, (SELECT 1 FROM many LIMIT 11)",
    `INSERT INTO stock VALUES ('nut', 1) ON CONFLICT (item)
     DO UPDATE SET n = instr(hex(zeroblob(900000)), hex(zeroblob(400000)) || n)`,
    `INSERT INTO stock SELECT 'nut', i FROM many WHERE true ON CONFLICT (item)
     DO UPDATE SET n = instr(hex(zeroblob(20000)), hex(zeroblob(10000)) || n)`,
    "DELETE FROM parents",
  ])("refuses as too costly %s", async (sql) => {
    const d1 = await service.miniflare.getD1Database("SAMPLE");
    await d1.exec(`CREATE TABLE IF NOT EXISTS parents (id INTEGER PRIMARY KEY)
      CREATE TABLE IF NOT EXISTS children (id INTEGER PRIMARY KEY, parent REFERENCES parents)
      INSERT OR IGNORE INTO parents SELECT i FROM many
      INSERT OR IGNORE INTO children SELECT i, NULL FROM many`);
    if (sql.endsWith("parents")) {
      await context.tenant.post("/v1/databases/d1/refresh");
    }
    expect((await propose(sql)).code).toBe("query_too_costly");
  });

  it("follows a table that has changed since its schema was read", async () => {
    const d1 = await service.miniflare.getD1Database("SAMPLE");
    await d1.exec("ALTER TABLE audit ADD COLUMN extra DEFAULT 3");
    const { change } = await apply("INSERT INTO audit (item) VALUES ('x')");
    expect(change.after.rows).toEqual([["x", 3]]);
  });
});

describe("D1 by REST", () => {
  let d1;
  let rest;
  const context = source("rest", async ({ tenant }) => {
    d1 = await shopInD1("REST");
    rest = await startD1Relay(d1);
    const { apiUrl, accountId, databaseId, apiToken } = rest;
    return () => tenant.connect("rest", { kind: "d1", apiUrl, accountId, databaseId, apiToken });
  });
  afterAll(() => rest.close());
  const { previewed, approve, rows } = steps(context);

  it("applies once when the reply to its batch is lost, and the batch is sent again", async () => {
    await context.tenant.patch("/v1/databases/rest", { writes: "approve" });
    const answer = await previewed("INSERT INTO events (what) VALUES ('retried')");
    rest.around = async (statements, run) => {
      const reply = await run();
      return isApplying(statements) && reply[0] === 200 ? [502, {}] : reply;
    };
    expect((await approve(answer)).status).toBe(200);
    expect(rest.requests.filter(isApplying)).toHaveLength(2);
    expect(await rows("SELECT what FROM events")).toEqual([["retried"]]);
  });

  it("notices, within its batch, a row that changes at the last moment", async () => {
    const answer = await previewed("UPDATE counter SET n = n + 1");
    rest.around = async (statements, run) => {
      if (isApplying(statements)) {
        await d1.exec("UPDATE counter SET n = 50");
      }
      return run();
    };
    expect((await approve(answer)).body.code).toBe("change_stale");
    expect(await rows("SELECT n FROM counter")).toEqual([[50]]);
  });
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  let postgres;
  let url;
  const context = source("postgres", async ({ tenant }) => {
    postgres = await startPostgres();
    url = await postgres.createDatabase(shop("postgres").join(";"));
    return () => tenant.connect("postgres", { kind: "postgres", url });
  });
  afterAll(() => postgres.stop());
  const { propose, previewed, approve, apply, rows } = steps(context);
  writeSuite(context, "postgres");
  definitionSuite(context);

  it("refuses an approval when a transaction commits a change to its row meanwhile", async () => {
    const answer = await previewed("UPDATE counter SET n = n + 1");
    const waited = "EXISTS (SELECT FROM pg_locks WHERE NOT granted)";
    const other = runScript(
      url,
      `UPDATE counter SET n = 500;
       DO $$ BEGIN WHILE NOT ${waited} LOOP PERFORM pg_sleep(0.01); END LOOP; END $$`,
    );
    const sleeping = () =>
      runScript(url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    await expect.poll(sleeping, { timeout: 10_000 }).toHaveLength(1);
    expect((await approve(answer)).body.code).toBe("change_stale");
    await other;
    expect(await rows("SELECT n FROM counter")).toEqual([[500]]);
  });

  it("alters types and constraints, and replaces a view", async () => {
    await apply(
      "CREATE TABLE kinds (a serial, b bigint GENERATED ALWAYS AS IDENTITY, c text DEFAULT '4')",
    );
    await apply("INSERT INTO kinds (c) VALUES ('12')");
    await apply("UPDATE kinds SET c = DEFAULT");
    await apply(`ALTER TABLE kinds ALTER c DROP DEFAULT, ALTER c TYPE integer USING c::integer + 1,
      ALTER c SET NOT NULL, ADD CONSTRAINT once UNIQUE (c)`);
    await apply("CREATE OR REPLACE VIEW big_orders AS SELECT c AS id, c AS total FROM kinds");
    expect(await rows("SELECT id FROM big_orders")).toEqual([[5]]);
  });

  it("refuses a write whose plan would read too much", async () => {
    await runScript(url, "ANALYZE many");
    const sql =
      "DELETE FROM many USING many b, many c WHERE many.i + b.i = c.i + many.n + b.n * c.n";
    expect((await propose(sql)).code).toBe("query_too_costly");
  });

  it("stops a write at the time limit", async () => {
    loadPostgresParser();
    const source = postgresSource(url, { timeoutMs: 1_500 });
    const endless =
      "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT 1 FROM s) SELECT min(i) FROM s";
    const schema = {
      dialect: "postgres",
      tables: [table("counter", { n: "integer" }, { namespace: "public" })],
    };
    const write = guardWrite(`INSERT INTO counter ${endless}`, schema, { now: "" });
    await expect(source.writer.preview(write)).rejects.toMatchObject({
      code: "query_budget_spent",
    });
  });

  it("says what to grant when the role cannot keep a ledger", async () => {
    await runScript(
      url,
      "CREATE ROLE reader LOGIN PASSWORD 'x'; GRANT SELECT ON counter TO reader",
    );
    const readOnly = url.replace(/\/\/.*@/, "//reader:x@");
    await context.tenant.connect("reader", { kind: "postgres", url: readOnly });
    const { body } = await context.tenant.patch("/v1/databases/reader", { writes: "approve" });
    expect(body).toMatchObject({
      code: "source_invalid",
      detail: expect.stringContaining("ledger"),
    });
  });
});
