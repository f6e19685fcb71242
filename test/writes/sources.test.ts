import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { hostedSource, hostedWriter } from "../../sources/hosted/source.ts";
import { postgresSource } from "../../sources/postgres/source.ts";
import { guardWrite } from "../../sql/write.ts";
import { openD1 } from "../sources/d1/open-d1.ts";
import { sqliteFile, startHosted } from "../sources/hosted/harness.ts";
import { loadPostgresParser, table } from "../sql/fixtures.ts";
import { hasPostgres, runScript, startPostgres } from "../support/postgres.ts";
import { codeOf, writeBench } from "./bench.ts";
import { isApplying } from "./d1-relay.ts";
import { shop } from "./shop.ts";
import { definitionSuite, writeSuite } from "./suite.ts";

describe("hosted", () => {
  const bench = writeBench();
  let objects;
  let file;
  beforeAll(async () => {
    objects = await startHosted();
    file = await objects.upload({ "shop.sqlite": sqliteFile(shop("sqlite").join(";")) });
    const methods = ["describe", "read", "preview", "apply", "isApplied"];
    const stub = Object.fromEntries(methods.map((name) => [name, file.call.bind(null, name)]));
    await bench.open({ ...hostedSource(stub), writer: hostedWriter(() => stub) });
  });
  afterAll(() => objects.stop());
  writeSuite(bench, "sqlite");
  definitionSuite(bench);

  it.each(["DELETE FROM customers", "UPDATE many SET n = hex(zeroblob(200))", "DROP TABLE many"])(
    "restores every byte when it undoes %s",
    async (sql) => {
      const before = await file.download();
      const proposal = await bench.preview(sql);
      await bench.approve(proposal);
      expect((await file.download()).equals(before)).toBe(false);

      await file.call("undo", proposal.id);
      expect((await file.download()).equals(before)).toBe(true);
      expect(await bench.rows("SELECT count(*) FROM many, counter")).toEqual([[2000]]);
    },
  );
});

describe("D1", () => {
  const bench = writeBench();
  const { preview, approve, apply, rows, refresh } = bench;
  let d1;
  beforeAll(async () => {
    d1 = await openD1(shop("sqlite"), { maxRowsRead: 100_000 });
    await bench.open(d1.source);
  });
  afterAll(() => d1.close());
  writeSuite(bench, "sqlite");

  it("takes no DDL", async () => {
    expect(await codeOf(preview("DROP TABLE counter"))).toBe("sql_unsupported");
  });

  it.each([
    "UPDATE counter SET n = (SELECT count(*) FROM many a, many b WHERE a.i < b.i)",
    "INSERT INTO audit SELECT 1 FROM many, (SELECT 1 FROM many LIMIT 11)",
    `INSERT INTO stock VALUES ('nut', 1) ON CONFLICT (item)
     DO UPDATE SET n = instr(hex(zeroblob(900000)), hex(zeroblob(400000)) || n)`,
    `INSERT INTO stock SELECT 'nut', i FROM many WHERE true ON CONFLICT (item)
     DO UPDATE SET n = instr(hex(zeroblob(20000)), hex(zeroblob(10000)) || n)`,
  ])("refuses as too costly %s", async (sql) => {
    expect(await codeOf(preview(sql))).toBe("query_too_costly");
  });

  it("refuses as too costly a DELETE whose foreign key has no index", async () => {
    await d1.run(
      "CREATE TABLE parents (id INTEGER PRIMARY KEY)",
      "CREATE TABLE children (id INTEGER PRIMARY KEY, parent REFERENCES parents)",
      "INSERT INTO parents SELECT i FROM many",
      "INSERT INTO children SELECT i, NULL FROM many",
    );
    await refresh();
    expect(await codeOf(preview("DELETE FROM parents"))).toBe("query_too_costly");
  });

  it("follows a table that has changed since its schema was read", async () => {
    await d1.run("ALTER TABLE audit ADD COLUMN extra DEFAULT 3");
    const change = await apply("INSERT INTO audit (item) VALUES ('x')");
    expect(change.after.rows).toEqual([["x", 3]]);
  });

  it("notices, within its batch, a row that changes at the last moment", async () => {
    const proposal = await preview("UPDATE counter SET n = n + 1");
    const { batch } = d1.relayed;
    d1.relayed.batch = async (statements) => {
      if (isApplying(statements.map(({ sql }) => sql))) {
        await d1.run("UPDATE counter SET n = 50");
      }
      return batch(statements);
    };
    expect(await codeOf(approve(proposal))).toBe("change_stale");
    expect(await rows("SELECT n FROM counter")).toEqual([[50]]);
  });
});

describe.skipIf(!hasPostgres)("PostgreSQL", () => {
  let postgres;
  let url;
  const bench = writeBench();
  const { preview, approve, apply, rows } = bench;
  beforeAll(async () => {
    loadPostgresParser();
    postgres = await startPostgres();
    url = await postgres.createDatabase(shop("postgres").join(";"));
    await bench.open(postgresSource(url));
  });
  afterAll(() => postgres.stop());
  writeSuite(bench, "postgres");
  definitionSuite(bench);

  it("refuses an approval when a transaction commits a change to its row meanwhile", async () => {
    const answer = await preview("UPDATE counter SET n = n + 1");
    const waited = "EXISTS (SELECT FROM pg_locks WHERE NOT granted)";
    const other = runScript(
      url,
      `UPDATE counter SET n = 500;
       DO $$ BEGIN WHILE NOT ${waited} LOOP PERFORM pg_sleep(0.01); END LOOP; END $$`,
    );
    const sleeping = () =>
      runScript(url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    await expect.poll(sleeping, { timeout: 10_000 }).toHaveLength(1);
    expect(await codeOf(approve(answer))).toBe("change_stale");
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
    expect(await codeOf(preview(sql))).toBe("query_too_costly");
  });

  it("stops a write at the time limit", async () => {
    const source = postgresSource(url, { timeoutMs: 500 });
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
    await expect(postgresSource(readOnly).writer.enable()).rejects.toMatchObject({
      code: "source_invalid",
      message: expect.stringContaining("ledger"),
    });
  });
});
