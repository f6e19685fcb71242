import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { guard } from "../../sql/guard.ts";
import { policyFaults, Role } from "../../sql/policy.ts";
import { openOnD1 } from "../sql/policy/engines.ts";

const LOOSE = {
  published: `SELECT id FROM docs WHERE status = "public"`,
  among: `SELECT id FROM docs WHERE "status" IN ('new', "public")`,
  named_elsewhere: `SELECT id FROM docs WHERE status = "label"`,
  over_loose: "SELECT id FROM [published]",
};

const SOUND = {
  single: `SELECT id FROM docs WHERE status = 'say "public"' -- "public"\n`,
  quoted: `SELECT "d"."id" AS "Key", "STATUS" FROM "docs" "d" ORDER BY "Key"`,
  labelled: `SELECT count(*) "How many", status "State" FROM docs GROUP BY "State"`,
  with_cte: `WITH "all docs" AS (SELECT "id" FROM docs) SELECT "id" FROM "all docs"`,
};

let database;

beforeAll(async () => {
  database = await openOnD1([
    "CREATE TABLE docs (id INTEGER PRIMARY KEY, status TEXT)",
    "CREATE TABLE tags (label TEXT)",
    "INSERT INTO docs VALUES (1, 'public'), (2, 'secret')",
    ...Object.entries({ ...LOOSE, ...SOUND }).map(([name, sql]) => `CREATE VIEW ${name} AS ${sql}`),
  ]);
});
afterAll(() => database.close());

const faultsOf = (tables) => policyFaults({ roles: { reader: { tables } } }, database.schema);

describe("a view that writes a string in double quotes", () => {
  it("can be made to show other rows by the query around it", async () => {
    const sql = "SELECT (SELECT id FROM published) FROM (SELECT 'secret' AS public)";
    expect(await database.rows(guard(sql, database.schema).query)).toEqual([[2]]);
  });

  it.each(Object.keys(LOOSE))("is refused in a policy, and hidden under one: %s", (view) => {
    expect(faultsOf({ [view]: {} })).toEqual([expect.stringContaining("single quotes")]);
    expect(new Role({ [view]: {} }, database.schema).visible.tables).toEqual([]);
  });

  it("is refused in another table's condition", () => {
    const where = "id IN (SELECT id FROM published WHERE id > :least)";
    expect(faultsOf({ docs: { where } })).toEqual([expect.stringContaining('"public"')]);
  });
});

it.each(Object.keys(SOUND))("allows a view whose double quotes hold only names: %s", (view) => {
  expect(faultsOf({ [view]: {} })).toEqual([]);
});
