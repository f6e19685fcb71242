import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { checkQuery } from "../../../sql/guard.ts";
import { parseQuery } from "../../../sql/parse.ts";
import { guardUnder, Role } from "../../../sql/policy.ts";
import { transform } from "../../../sql/walk.ts";
import { fill } from "../../sources/d1/open-d1.ts";
import { hasPostgres, startPostgres } from "../../support/postgres.ts";
import { loadPostgresParser } from "../fixtures.ts";
import { openOnD1, openPostgres, openSqlite } from "./engines.ts";

const NOTES = [
  "CREATE TABLE accounts (id INTEGER PRIMARY KEY, owner INTEGER)",
  "INSERT INTO accounts VALUES (1, 1), (2, 2)",
  "CREATE TABLE notes (id INTEGER PRIMARY KEY, account_id INTEGER, body TEXT)",
  "INSERT INTO notes VALUES (1, 1, '1'), (2, 2, 'canary'), (3, 2, 'canary'), (4, 2, 'canary')",
  fill("accounts", 3000, "i + 10, 1"),
];

// A subquery is the dearest condition, so an engine that is free to choose tests it last.
const RULES = {
  notes: { where: "(SELECT owner FROM accounts WHERE accounts.id = account_id) = :owner" },
};

const FAILS_ON_CANARY = {
  sqlite: "json_extract('{}', iif(body = 'canary', body, '$')) IS NOT NULL",
  postgres: "body::integer > 0",
};

const PLACES = [
  "SELECT id FROM notes WHERE ?",
  "SELECT id FROM (SELECT * FROM notes) n WHERE ?",
  "WITH n AS NOT MATERIALIZED (SELECT * FROM notes) SELECT id FROM n WHERE ?",
  "SELECT notes.id FROM (SELECT 1 AS one) o LEFT JOIN notes ON ?",
  "SELECT id FROM notes GROUP BY id, body HAVING ?",
  "SELECT DISTINCT id FROM (SELECT * FROM notes UNION ALL SELECT * FROM notes) n WHERE ?",
  "SELECT 1 WHERE 1 = (SELECT count(*) FROM notes WHERE ?)",
];

function weakened(sql, { schema }, rewrite) {
  const rights = new Role(RULES, schema).rightsFor({ owner: 1 });
  return checkQuery(transform(rights.restrict(parseQuery(sql, schema.dialect)), rewrite), schema);
}

const withoutFence = (node) =>
  node.kind === "query" || node.kind === "cte"
    ? { ...node, offset: undefined, materialized: undefined }
    : node;

function fenceSuite(open) {
  let database;
  const under = (sql, rules = RULES, claims = { owner: 1 }) =>
    database.rows(
      guardUnder(new Role(rules, database.schema).rightsFor(claims), sql, database.schema).query,
    );
  beforeAll(async () => {
    database = await open();
  });
  afterAll(() => database.close());

  it.each(PLACES)("keeps a user's condition off hidden rows: %s", async (place) => {
    const sql = place.replace("?", () => FAILS_ON_CANARY[database.schema.dialect]);
    expect(await under(sql)).toEqual([[1]]);
    await expect(database.rows(weakened(sql, database, withoutFence))).rejects.toThrow("canary");
  });
  return { under, database: () => database };
}

describe("on SQLite", () => {
  const { under } = fenceSuite(() =>
    openSqlite([
      ...NOTES,
      "CREATE VIEW first_notes AS SELECT id FROM notes WHERE (account_id = 2) = false",
      'CREATE TABLE flags AS SELECT 0 AS x, 0 AS y; ALTER TABLE flags RENAME x TO "true"',
    ]),
  );

  it("lets no outer column stand in for a filter's TRUE", async () => {
    const rules = { flags: {}, notes: { where: "(account_id = 1) = TRUE AND account_id IS TRUE" } };
    expect(await under("SELECT (SELECT max(id) FROM notes) FROM flags", rules)).toEqual([[1]]);
  });

  it("lets no alias stand in for a view's FALSE", () => {
    const sql = `SELECT 1 AS "False" WHERE EXISTS (SELECT 1 FROM first_notes WHERE id = 2)`;
    expect(() => under(sql, { first_notes: {} })).toThrow('The alias "False"');
  });
});

describe("on D1", () => {
  const orders = [
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER)",
    "CREATE TABLE items (order_id INTEGER, qty INTEGER)",
    fill("orders", 50_000, "i, i % 50"),
    fill("items", 50_000, "i, 2"),
    "CREATE INDEX orders_by_customer ON orders (customer_id)",
    "CREATE INDEX items_by_order ON items (order_id)",
  ];
  const { under } = fenceSuite(() => openOnD1([...NOTES, ...orders], { maxRowsRead: 200_000 }));

  it.each([
    "SELECT sum(qty) FROM orders JOIN items ON order_id = id",
    "SELECT sum((SELECT sum(qty) FROM items WHERE order_id = id)) FROM orders",
  ])("leaves an ordinary query within the cost check: %s", async (sql) => {
    const rules = {
      orders: { where: "customer_id = :customer" },
      items: { where: "order_id IN (SELECT id FROM orders)" },
    };
    expect(await under(sql, rules, { customer: 7 })).toEqual([[2000]]);
  });
});

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  let postgres;
  afterAll(() => postgres.stop());
  const { under, database } = fenceSuite(async () => {
    loadPostgresParser();
    postgres = await startPostgres();
    return openPostgres(postgres.url, [...NOTES, "ANALYZE"]);
  });

  it("keeps the planner from trying a user's pattern on the statistics of hidden rows", async () => {
    // The pattern is found to be malformed only by a text that matches up to its last character.
    const sql = "SELECT id FROM notes WHERE body LIKE '%can\\'";
    const plainColumns = (node) => (node.kind === "case" ? node.otherwise : node);
    expect(await under(sql)).toEqual([]);
    await expect(database().rows(weakened(sql, database(), plainColumns))).rejects.toThrow("LIKE");
  });

  it("lets no outer column stand in for a filter's whole row", async () => {
    const rules = { notes: { where: "to_jsonb(notes) ->> 'account_id' = '1'" } };
    const sql = `SELECT (SELECT max(id) FROM notes) FROM (SELECT '{"account_id": 1}'::jsonb AS notes) o`;
    expect(await under(sql, rules)).toEqual([[1]]);
  });
});
