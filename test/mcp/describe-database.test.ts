import { expect, it } from "vitest";
import { MAX_RESULT_LENGTH, Trimmer } from "../../functions/mcp/bounds.ts";
import { describeDatabase } from "../../functions/mcp/tools/describe-database.ts";

const table = (name, width) => ({
  name,
  kind: "table",
  columns: Array.from({ length: width }, (_, i) => ({ name: `column_${i}`, type: "TEXT" })),
  primaryKey: [],
  foreignKeys: [],
});

async function described(tables, given = {}) {
  const api = { databasePath: () => "", get: () => ({ database: "d", dialect: "sqlite", tables }) };
  const trim = new Trimmer();
  const result = { ...(await describeDatabase.run(given, api, trim)), ...trim.report() };
  expect(JSON.stringify(result).length).toBeLessThan(MAX_RESULT_LENGTH);
  return result;
}

it("names the tables that it has no room to describe, and reaches them by name or search", async () => {
  const all = Array.from({ length: 500 }, (_, i) => table(`table_${i}`, 30));
  const { tables, otherTables, truncated } = await described(all);
  expect(truncated).toBe(true);
  expect([...tables.map(({ name }) => name), ...otherTables]).toEqual(all.map(({ name }) => name));

  const whole = { tables: [all[499]], truncated: false };
  expect(await described(all, { tables: ["table_499"] })).toMatchObject(whole);
  expect(await described(all, { search: "E_499" })).toMatchObject(whole);
});

it("counts the tables that it has no room even to name", async () => {
  const all = Array.from({ length: 5_000 }, (_, i) => table(`table_${i}`, 2));
  const { tables, otherTables, cuts } = await described(all);
  expect(cuts[0]).toContain(`${5_000 - tables.length} more tables`);
  expect(cuts[0]).toContain(`names ${otherTables.length} of`);
});

it("reaches any column of a table too wide for one result", async () => {
  const wide = [table("wide", 2_000)];
  expect((await described(wide)).cuts).toEqual([expect.stringContaining("later columns")]);
  const { tables } = await described(wide, { search: "column_1999" });
  expect(tables[0].columns[0].name).toBe("column_1999");
});
