import { afterAll, beforeAll, expect, it } from "vitest";
import { unwrap } from "../../../core/outcome.ts";
import { guardWrite } from "../../../sql/write.ts";
import { inPlainSqlite, series, sqliteFile, startHosted } from "./harness.ts";

let service;
beforeAll(async () => {
  service = await startHosted();
});
afterAll(() => service.stop());

async function open(script) {
  const hosted = await service.upload({ "db.sqlite": sqliteFile(script) });
  await hosted.call("keep");
  const schema = { dialect: "sqlite", tables: hosted.tables };
  const check = (sql) => guardWrite(sql, schema, { now: new Date().toISOString() });
  return {
    ...hosted,
    check,
    preview: (sql) => hosted.call("preview", check(sql)),
    async apply(sql, id = "a change") {
      const effect = unwrap(await hosted.call("preview", check(sql)));
      unwrap(await hosted.call("apply", check(sql), id, effect));
    },
  };
}

const blobs = (count, bytes) =>
  `CREATE TABLE t AS ${series(count)} SELECT n, zeroblob(${bytes}) AS bytes FROM series`;

it.each([512, 65536])(
  "shrinks and restores a file with pages of %i bytes, across restarts",
  async (size) => {
    const hosted = await open(
      `PRAGMA page_size = ${size}; PRAGMA auto_vacuum = FULL; ${blobs(200, 3000)}`,
    );
    const before = await hosted.download();
    await hosted.apply("DELETE FROM t WHERE n > 3");
    await hosted.call("crash");

    const after = await hosted.download();
    expect(after.length).toBeLessThan(before.length / 2);
    const checked = inPlainSqlite(after, (db) =>
      db.get("SELECT *, (SELECT count(*) FROM t) AS n FROM pragma_integrity_check"),
    );
    expect(checked.value).toEqual({ integrity_check: "ok", n: 3 });

    unwrap(await hosted.call("undo", "a change"));
    await hosted.call("crash");
    expect((await hosted.download()).equals(before)).toBe(true);
    expect(unwrap(await hosted.call("isApplied", "a change"))).toBe(true);
  },
);

it("sends a download as the file was when it began", async () => {
  const hosted = await open(blobs(30, 20_000));
  const before = await hosted.download();
  const sql = "UPDATE t SET n = -n, bytes = zeroblob(30000)";
  const apply = ["apply", hosted.check(sql), "a change", unwrap(await hosted.preview(sql))];
  expect((await hosted.download(apply)).equals(before)).toBe(true);

  const after = await hosted.download();
  expect(after.length).toBeGreaterThan(before.length);
  expect((await hosted.download(["undo", "a change"])).equals(after)).toBe(true);
  expect(await hosted.rows("SELECT min(n) FROM t")).toEqual([[1]]);
});

it("leaves no page behind after a preview, even one that runs out of its budget", async () => {
  const hosted = await open(blobs(40, 1));
  const stored = await hosted.call("stored");
  expect((await hosted.preview("DELETE FROM t")).value.affectedRows).toBe(40);
  expect(
    (await hosted.preview(`CREATE TABLE u AS ${series(40)} SELECT randomblob(900000) FROM series`))
      .failure,
  ).toMatchObject({
    code: "query_budget_spent",
    message: expect.stringContaining("32 MB"),
  });
  expect(await hosted.call("stored")).toEqual(stored);
});

it("stops a trigger that never ends", async () => {
  const hosted = await open(`CREATE TABLE t (a); CREATE TRIGGER endless AFTER INSERT ON t BEGIN
    SELECT instr(hex(zeroblob(3000000)), hex(zeroblob(1000000)) || NEW.a); END`);
  const { failure } = await hosted.preview("INSERT INTO t VALUES (1)");
  expect(failure.message).toContain("fuel");
});

it("keeps a full-text index in step, and writes to a table whose foreign key names no key", async () => {
  const hosted =
    await open(`CREATE TABLE parents (name); CREATE TABLE notes (text REFERENCES parents (name));
    CREATE VIRTUAL TABLE search USING fts5(text);
    CREATE TRIGGER indexed AFTER INSERT ON notes BEGIN INSERT INTO search VALUES (NEW.text); END`);
  await hosted.apply("INSERT INTO notes VALUES ('quick fox')");
  expect(await hosted.rows("SELECT text FROM search('fox')")).toEqual([["quick fox"]]);
});

it("writes to a table whose foreign key names a table that the file lacks", async () => {
  const hosted = await open("CREATE TABLE notes (text, author REFERENCES people (id))");
  await hosted.apply("INSERT INTO notes VALUES ('hello', 1)");
  expect(await hosted.rows("SELECT text FROM notes")).toEqual([["hello"]]);
});

it("drops nothing that a view or a foreign key needs", async () => {
  const hosted = await open(`CREATE TABLE t (a); CREATE VIEW v AS SELECT a FROM t;
    CREATE VIEW w AS SELECT a FROM v; CREATE TABLE parents (id PRIMARY KEY);
    CREATE TABLE children (id PRIMARY KEY, parent REFERENCES parents, twin REFERENCES children)`);
  expect((await hosted.preview("DROP TABLE t")).failure.message).toContain('view "v"');
  expect((await hosted.preview("DROP VIEW v")).failure.message).toContain('view "w"');
  expect(() => hosted.check("DROP TABLE parents")).toThrow('"children" refers to');
  await hosted.apply("DROP TABLE children");
});

it("drops a view that SQLite cannot open, which stands in the way of any ALTER", async () => {
  const hosted = await open("CREATE TABLE t (a); CREATE VIEW broken AS SELECT gone FROM t");
  const rename = "ALTER TABLE t RENAME COLUMN a TO b";
  expect((await hosted.preview(rename)).failure.message).toContain("view broken");
  await hosted.apply("DROP VIEW broken");
  await hosted.apply(rename, "another change");
});

it.each([
  "PRAGMA user_version = 1",
  "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END",
  "ATTACH '' AS x",
])("refuses %s behind the guard too", async (sql) => {
  const hosted = await open("CREATE TABLE t (a)");
  const { failure } = await hosted.call("preview", { ...hosted.check("DROP TABLE t"), sql });
  expect(failure.message).toBe("not authorized");
});
