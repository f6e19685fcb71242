import fc from "fast-check";
import sqlite from "node-sqlite3-wasm";
import { beforeAll, describe, expect, it } from "vitest";
import { TabiyaError } from "../../core/errors.ts";
import { around } from "../../sources/effect.ts";
import { Role } from "../../sql/policy.ts";
import { guardWrite } from "../../sql/write.ts";
import { loadPostgresParser, table } from "./fixtures.ts";

const NOW = "2026-03-04T05:06:07.890Z";

const schemaFor = (dialect) => {
  const namespace = dialect === "postgres" ? "public" : undefined;
  const keyed = { namespace, primaryKey: ["id"] };
  return {
    dialect,
    tables: [
      table("t", { id: "INTEGER", owner: "INTEGER", n: "INTEGER", secret: "TEXT" }, keyed),
      table("u", { id: "INTEGER", n: "INTEGER" }, keyed),
      table("v", { id: "INTEGER" }, { namespace, kind: "view" }),
    ],
  };
};

function rightsIn(schema, where = "owner = :me") {
  return new Role({ t: { where, hide: ["secret"], write: true } }, schema).rightsFor({ me: 1 });
}

function printed(sql, schema, rights) {
  const write = guardWrite(sql, schema, { now: NOW, rights });
  return write.kind === "schema" ? write.sql : around(write.statement, write.rows?.sql);
}

function refusal(sql, schema, rights) {
  try {
    return printed(sql, schema, rights);
  } catch (error) {
    expect(error).toBeInstanceOf(TabiyaError);
    return error.code;
  }
}

const REFUSED = {
  both: {
    sql_multiple_statements: ["DELETE FROM t; DELETE FROM u"],
    sql_not_read_only: ["BEGIN", "VACUUM", "EXPLAIN DELETE FROM t", "ANALYZE t"],
    sql_unknown_table: [
      "DELETE FROM _tabiya_changes",
      "DROP TABLE _tabiya_changes",
      "UPDATE sqlite_master SET name = 'x'",
      "DELETE FROM pg_catalog.pg_class",
      "INSERT INTO u SELECT 1, 2 FROM nowhere",
      "WITH c AS (SELECT 1 FROM nowhere) INSERT INTO u VALUES (1, 2)",
      "CREATE VIEW w AS SELECT * FROM _tabiya_changes",
      "CREATE TABLE w (a integer REFERENCES nowhere)",
      "CREATE TABLE temp.w (a integer)",
    ],
    sql_unknown_column: [
      "UPDATE t SET nope = 1",
      "UPDATE t SET rowid = 1",
      "DELETE FROM t WHERE nope",
      "INSERT INTO t (nope) VALUES (1)",
      "INSERT INTO u VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = excluded.nope",
      "CREATE INDEX i ON t (nope)",
      "CREATE TABLE w (a integer CHECK (b > 0))",
      "ALTER TABLE t DROP COLUMN nope",
    ],
    sql_function_not_allowed: [
      "UPDATE t SET n = pg_sleep(1)",
      "DELETE FROM t WHERE load_extension('x')",
      "INSERT INTO u VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = nextval('s')",
      "CREATE TABLE w (a integer DEFAULT (nextval('s')))",
      "CREATE INDEX i ON t (n) WHERE mine(n)",
    ],
    sql_syntax: [
      "UPDATE t SET n = max(n)",
      "INSERT INTO t VALUES (1)",
      "WITH t AS (SELECT 1 AS id) DELETE FROM t",
      "CREATE TABLE t (a integer)",
    ],
    sql_unsupported: [
      "DELETE FROM v",
      "UPDATE t SET n = $1",
      "UPDATE t SET (n, owner) = (SELECT 1, 2)",
      "DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY random() LIMIT 1)",
      "INSERT INTO u VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET n = (SELECT 1)",
      "INSERT INTO u (n) VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1",
      "CREATE TEMP TABLE w (a integer)",
      "CREATE TABLE _tabiya_changes (a integer)",
      "ALTER TABLE t RENAME TO sqlite_stat1",
      "DROP INDEX _tabiya_changes_pkey",
    ],
  },
  sqlite: {
    sql_not_read_only: [
      "PRAGMA foreign_keys = OFF",
      "ATTACH 'x' AS x",
      "CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM u; END",
      "DROP TRIGGER g",
      "CREATE VIRTUAL TABLE w USING fts5(a)",
    ],
    sql_unsupported: [
      "REPLACE INTO u VALUES (1, 1)",
      "UPDATE OR REPLACE u SET id = 1",
      "CREATE TABLE w (a UNIQUE ON CONFLICT REPLACE)",
    ],
  },
  postgres: {
    sql_not_read_only: [
      "TRUNCATE t",
      "CREATE ROLE r",
      "GRANT ALL ON t TO public",
      "DO 'BEGIN END'",
      "COPY t TO STDOUT",
      "CREATE FUNCTION f() RETURNS int AS 'SELECT 1' LANGUAGE sql",
      "CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()",
      "CREATE MATERIALIZED VIEW w AS SELECT 1",
      "DROP SCHEMA public",
      "ALTER ROLE r RENAME TO s",
      "WITH d AS (DELETE FROM u RETURNING id) SELECT * FROM d",
      "WITH d AS (DELETE FROM u RETURNING id) DELETE FROM t",
    ],
    sql_function_not_allowed: ["CREATE TABLE w (a regclass)"],
    sql_unsupported: [
      "DROP TABLE t CASCADE",
      "DROP TABLE t, u",
      "ALTER TABLE t DROP COLUMN n CASCADE",
      "ALTER TABLE t OWNER TO r",
      "ALTER TABLE t DISABLE ROW LEVEL SECURITY",
      "CREATE TABLE w (LIKE t)",
      "CREATE TABLE w (a integer) INHERITS (t)",
      "CREATE INDEX CONCURRENTLY ON t (n)",
      "UPDATE t SET n[1] = 1",
    ],
  },
};

const REFUSED_TO_USERS = {
  sql_not_read_only: ["DROP TABLE t", "CREATE TABLE w (a integer)"],
  sql_unknown_table: ["DELETE FROM u", "UPDATE t SET n = (SELECT max(n) FROM u)"],
  sql_unknown_column: [
    "UPDATE t SET secret = 'x'",
    "UPDATE t SET n = length(secret)",
    "DELETE FROM t WHERE secret > 'm'",
    "INSERT INTO t (owner, secret) VALUES (1, 'x')",
    "INSERT INTO t (owner) VALUES (1) ON CONFLICT (secret) DO NOTHING",
  ],
  sql_unsupported: ["INSERT INTO t VALUES (1, 1, 1) ON CONFLICT (id) DO UPDATE SET n = 1"],
};

const casesOf = (...groups) =>
  groups.flatMap(Object.entries).flatMap(([code, all]) => all.map((sql) => [sql, code]));

beforeAll(loadPostgresParser);

describe.each(["sqlite", "postgres"])("the write guard on %s", (dialect) => {
  const schema = schemaFor(dialect);

  it.each(casesOf(REFUSED.both, REFUSED[dialect]))("refuses %s", (sql, code) => {
    expect(refusal(sql, schema)).toBe(code);
  });

  it.each(casesOf(REFUSED_TO_USERS))("refuses an end user %s", (sql, code) => {
    expect(refusal(sql, schema, rightsIn(schema))).toBe(code);
  });

  it("stops the clock in a change, but not in a view or a default", () => {
    expect(printed("UPDATE t SET secret = CURRENT_DATE", schema)).toContain("'2026-03-04");
    expect(printed("CREATE TABLE w AS SELECT CURRENT_DATE", schema)).toContain("'2026-03-04");
    expect(printed("CREATE VIEW w AS SELECT CURRENT_DATE", schema)).toContain("CURRENT_DATE");
    expect(printed("CREATE TABLE w (a date DEFAULT CURRENT_DATE)", schema)).toContain(
      "CURRENT_DATE",
    );
  });

  it("passes or refuses any damaged statement, and never crashes", () => {
    const statements = casesOf(REFUSED.both, REFUSED[dialect]).map(([sql]) => sql.split(" "));
    const word = fc.constantFrom(...statements.flat(), "t", "u", "n", "");
    const edits = fc.array(fc.tuple(fc.nat(), word), { minLength: 1, maxLength: 2 });
    let passed = 0;
    const property = fc.property(fc.constantFrom(...statements), edits, (words, changes) => {
      const damaged = changes.reduce((all, [at, to]) => all.with(at % all.length, to), words);
      const outcome = refusal(damaged.join(" "), schema);
      passed += outcome.startsWith("sql_") ? 0 : 1;
      expect(outcome).not.toMatch(/_tabiya_changes|sqlite_|nextval|pg_/);
    });
    fc.assert(property, { seed: 6, numRuns: 2_000 });
    expect(passed).toBeGreaterThan(0);
  });
});

it("refuses on PostgreSQL a row whose filter reads a view, which would see it unchanged", () => {
  const schema = schemaFor("postgres");
  const rights = rightsIn(schema, "id IN (SELECT v.id FROM v WHERE v.id = :me)");
  expect(refusal("UPDATE t SET n = 1", schema, rights)).toBe("sql_unsupported");
});

describe("what is printed", () => {
  const schema = schemaFor("sqlite");
  const CREATE = "CREATE TABLE t (id INTEGER PRIMARY KEY, owner INTEGER, n INTEGER, secret TEXT)";
  const ROWS = "(1, 1, 5, 'a'), (2, 2, 7, 'b'), (3, 1, NULL, 'c'), (4, 2, 5, 'd'), (5, 1, 9, 'e')";

  function rowsAfter(...statements) {
    const db = new sqlite.Database();
    db.exec([CREATE, `INSERT INTO t VALUES ${ROWS}`, ...statements].join(";"));
    const rows = db.all("SELECT * FROM t ORDER BY id");
    db.close();
    return rows;
  }

  const value = fc.constantFrom("t.n + 1", "NULL", "'8'", "t.id * 2", "(SELECT count(*) FROM t)");
  const condition = fc.constantFrom(
    "t.n = 5",
    "t.n IS NULL OR t.id = 2",
    "t.n < (SELECT avg(n) FROM t)",
    "EXISTS (SELECT 1 FROM t AS o WHERE o.n = t.n AND o.id <> t.id)",
    "t.rowid IN (WITH c AS (SELECT max(id) AS id FROM t) SELECT id FROM c)",
  );
  const write = fc
    .tuple(value, condition)
    .chain(([to, where]) =>
      fc.constantFrom(
        `UPDATE t SET n = ${to} WHERE ${where}`,
        `UPDATE t SET n = ${to} FROM t AS p WHERE p.id = t.id - 2 AND (${where})`,
        `DELETE FROM t WHERE ${where}`,
        `INSERT INTO t (id, owner, n) SELECT id + 10, 1, ${to} FROM t WHERE ${where}`,
      ),
    );
  const holds = (check) => fc.assert(fc.property(write, check), { seed: 6, numRuns: 80 });

  it("does what was written", () => {
    holds((sql) => {
      expect(rowsAfter(printed(sql, schema))).toEqual(rowsAfter(sql));
    });
  });

  it("does for an end user what was written would on their rows alone", () => {
    const hidden = rowsAfter().filter(({ owner }) => owner === 2);
    holds((sql) => {
      const own = rowsAfter("DELETE FROM t WHERE owner = 2", sql);
      const expected = [...own, ...hidden].sort((a, b) => a.id - b.id);
      expect(rowsAfter(printed(sql, schema, rightsIn(schema)))).toEqual(expected);
    });
  });
});
