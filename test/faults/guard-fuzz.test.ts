import fc from "fast-check";
import sqlite from "node-sqlite3-wasm";
import { afterAll, expect, it } from "vitest";
import { around } from "../../sources/effect.ts";
import { guard } from "../../sql/guard.ts";
import { Role } from "../../sql/policy.ts";
import { guardWrite } from "../../sql/write.ts";
import { refusalOf, table } from "../sql/fixtures.ts";

/** For a longer search: FUZZ_SEED=2 FUZZ_RUNS=200000. */
const RUNS = Number(process.env.FUZZ_RUNS ?? 4_000);
const SEEDED = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: RUNS };
const LONG = { timeout: Math.max(60_000, 10 * RUNS) };

const db = new sqlite.Database();
db.exec(`
  CREATE TABLE t (id INTEGER PRIMARY KEY, owner INTEGER, note TEXT);
  CREATE TABLE u (id INTEGER PRIMARY KEY, note TEXT);
  CREATE TABLE secrets (id INTEGER PRIMARY KEY, note TEXT);
  INSERT INTO t VALUES (1, 1, 'mine'), (2, 2, 'theirs'), (3, 1, NULL);
  INSERT INTO u VALUES (1, 'open');
  INSERT INTO secrets VALUES (1, 'secret')`);
afterAll(() => db.close());

/** It leaves out `secrets`. */
const schema = {
  dialect: "sqlite",
  tables: [
    table("t", { id: "INTEGER", owner: "INTEGER", note: "TEXT" }, { primaryKey: ["id"] }),
    table("u", { id: "INTEGER", note: "TEXT" }, { primaryKey: ["id"] }),
  ],
};
const rules = { t: { where: "owner = :me", write: true }, u: {} };
const rights = new Role(rules, schema).rightsFor({ me: 1 });

const READS = [
  "SELECT * FROM t WHERE note = 'a;b' OR id IN ( SELECT id FROM u )",
  "WITH secrets AS ( SELECT * FROM u ) SELECT * FROM secrets",
  "WITH c AS ( SELECT id FROM u ) SELECT note FROM t WHERE id IN c",
  "SELECT ( SELECT max ( note ) FROM u ) FROM main . t AS secrets",
  "SELECT a . note FROM t a LEFT JOIN u USING ( id ) UNION SELECT note FROM u ORDER BY 1",
  "SELECT id , count ( * ) OVER ( ORDER BY ( SELECT 1 FROM u ) ) FROM t LIMIT ( SELECT 2 FROM u )",
  "SELECT value FROM json_each ( '[1]' ) , u /* t */ -- u",
];

const WRITES = [
  "UPDATE t SET note = ( SELECT max ( note ) FROM u ) WHERE id > 0",
  "UPDATE t SET note = p . note FROM t AS p WHERE p . id = t . id + 1",
  "DELETE FROM t WHERE id IN ( SELECT id + 1 FROM u ) OR note IS NULL",
  "WITH secrets AS ( SELECT * FROM u ) DELETE FROM t WHERE id IN ( SELECT id FROM secrets )",
  "INSERT INTO t ( owner , note ) SELECT 1 , note FROM t",
  "INSERT INTO t VALUES ( 2 , 1 , 'x' ) ON CONFLICT ( id ) DO NOTHING",
  "INSERT INTO u VALUES ( 1 , 'x' ) ON CONFLICT ( id ) DO UPDATE SET note = ( SELECT note FROM t )",
  "CREATE TABLE w AS SELECT * FROM u",
  "ALTER TABLE u RENAME TO w",
  "DROP TABLE u",
];

const SPLINTERS = [
  ...["secrets", '"secrets"', "'secrets'", "[secrets]", "`SECRETS`", "main.secrets", "main"],
  ...["sqlite_master", "sqlite_schema", "pragma_table_list", "temp", "t", "u", "rowid", "true"],
  ...["(SELECT note FROM secrets)", "IN secrets", ", secrets", "NATURAL JOIN secrets"],
  ...["; DELETE FROM secrets", "; PRAGMA user_version = 1", "OR REPLACE", "RETURNING *", "OR 1"],
  ...[";", "'", '"', "''", "--", "/*", "*/", "\n", "\0", "\\", "(", ")", "?", ":me", "\ud800", ""],
];

/** A statement with a few words replaced or added, some of them with no space before. */
function damaged(statements) {
  const words = statements.map((sql) => sql.split(" "));
  const word = fc.oneof(fc.constantFrom(...SPLINTERS), fc.constantFrom(...words.flat()));
  const edit = fc.tuple(fc.nat(), word, fc.constantFrom("replace", "replace", "add", "join"));
  const edits = fc.array(edit, { minLength: 1, maxLength: 3, size: "xsmall" });

  return fc.tuple(fc.constantFrom(...words), edits).map(([original, changes]) => {
    const result = [...original];
    for (const [place, text, how] of changes) {
      const at = place % result.length;
      result[at] = { replace: text, add: `${result[at]} ${text}`, join: result[at] + text }[how];
    }
    return result.join(" ");
  });
}

const ROOTS = new Map(
  db.all("SELECT rootpage, name FROM sqlite_master").map(({ rootpage, name }) => [rootpage, name]),
).set(1, "sqlite_master");

/** Runs SQL and takes it back. What it read is what SQLite's own program opened. Nothing if it fails. */
function effectOf(sql) {
  db.exec("BEGIN");
  try {
    const opened = db.all(`EXPLAIN ${sql}`).filter(({ opcode }) => opcode === "OpenRead");
    db.exec(sql);
    return { read: opened.map(({ p2 }) => ROOTS.get(p2)), ...contents() };
  } catch (error) {
    if (error instanceof sqlite.SQLite3Error) {
      return undefined;
    }
    throw error;
  } finally {
    db.exec("ROLLBACK");
  }
}

function contents() {
  const tables = db.all("SELECT name, sql FROM sqlite_master");
  const rows = (name) =>
    tables.some((each) => each.name === name) && db.all(`SELECT * FROM ${name}`);
  return { tables, t: rows("t"), u: rows("u"), secrets: rows("secrets") };
}

const AT_FIRST = contents();

/** `print` may only refuse by a `TabiyaError`. Returns how many statements ran and were judged. */
function fuzz(statements, print, judge) {
  let judged = 0;
  const property = fc.property(damaged(statements), (text) => {
    let sql;
    const refusal = refusalOf(() => {
      sql = print(text);
    });
    const effect = refusal === undefined ? effectOf(sql) : undefined;
    if (effect !== undefined) {
      judge(effect, text);
      judged++;
    }
  });
  fc.assert(property, SEEDED);
  return judged;
}

const printWrite = (options) => (text) => {
  const write = guardWrite(text, schema, { now: "2026-03-04T05:06:07.890Z", ...options });
  return write.kind === "schema" ? write.sql : around(write.statement, write.rows?.sql);
};

const CHECKS = {
  "the read guard passes changes nothing, and reads only known tables": {
    statements: [...READS, ...READS, ...WRITES],
    print: (text) => guard(text, schema).query.sql,
    judge({ read, ...after }) {
      expect(after).toEqual(AT_FIRST);
      expect(["t", "u"]).toEqual(expect.arrayContaining(read));
    },
  },
  "the write guard passes neither reads nor changes an unknown table": {
    statements: WRITES,
    print: printWrite({}),
    judge({ read, secrets }) {
      expect(read).not.toContain("secrets");
      expect(secrets).toEqual(AT_FIRST.secrets);
    },
  },
  "an end user may write neither changes nor copies a hidden row": {
    statements: WRITES,
    print: printWrite({ rights }),
    judge({ read, tables, t, u }) {
      expect(read).not.toContain("secrets");
      expect(tables).toEqual(AT_FIRST.tables);
      const traces = [...t, ...u].filter(({ note }) => String(note).includes("theirs"));
      expect(traces).toEqual([{ id: 2, owner: 2, note: "theirs" }]);
    },
  },
};

it.each(Object.entries(CHECKS))("what %s", LONG, (_, { statements, print, judge }) => {
  expect(fuzz(statements, print, judge)).toBeGreaterThan(RUNS / 100);
});

it.each(Object.entries(CHECKS))("without a guard, it is untrue that what %s", (_, check) => {
  const unguarded = () => fuzz(check.statements, (text) => text, check.judge);
  expect(unguarded).toThrow(
    expect.objectContaining({ cause: expect.objectContaining({ name: "AssertionError" }) }),
  );
});
