import { afterEach, describe, expect, it, vi } from "vitest";
import { TabiyaError } from "../../../core/errors.ts";
import { UserValues, valueColumns } from "../../../durable-objects/database/access/user-values.ts";
import { memory } from "../../../durable-objects/database/value-index.ts";
import { guardUnder, Role } from "../../../sql/policy.ts";
import { openSqlite } from "../../sql/policy/engines.ts";
import { indexOver } from "./harness.ts";

const SITES = `CREATE TABLE sites (owner INTEGER, name TEXT COLLATE NOCASE);
  INSERT INTO sites VALUES (1, 'Harbour Street'), (2, 'Harbour View'), (1, 'Mill Lane')`;

afterEach(() => vi.useRealTimers());

/** Owner 1's lookups. The shared index keeps the rows as they were at the start. */
async function lookups() {
  const [shared, database] = [await indexOver(SITES), await openSqlite([SITES])];
  await shared.finish();
  const role = new Role({ sites: { where: "owner = :owner" } }, database.schema);
  const read = async (sql) => ({
    rows: await database.rows(guardUnder(role.rightsFor({ owner: 1 }), sql, database.schema).query),
  });
  const key = crypto.randomUUID();
  const fixture = {
    key,
    readings: 0,
    beforeReading: async () => {},
    change: (sql) => database.rows({ sql }),
    find: async (text) => (await values.search([text], 5))[0].map(({ value }) => value),
  };
  const values = new UserValues(key, valueColumns(role, shared.source.schema), shared.index, {
    read,
    async *readAll(sql) {
      fixture.readings++;
      await fixture.beforeReading();
      yield await read(sql);
    },
  });
  return fixture;
}

describe("a caller's own values", () => {
  it("are read once for many searches, and again when memory drops them", async () => {
    const own = await lookups();
    expect(await Promise.all([own.find("harbor stret"), own.find("mil lane")])).toEqual([
      ["Harbour Street"],
      ["Mill Lane"],
    ]);
    expect([await own.find("mill lane"), own.readings]).toEqual([["Mill Lane"], 1]);

    memory.drop(own.key);
    expect([await own.find("mill lane"), own.readings]).toEqual([["Mill Lane"], 2]);
  });

  it("gain a new row's after a minute", async () => {
    const own = await lookups();
    await own.find("mill lane");
    await own.change("INSERT INTO sites VALUES (1, 'Quarry Road')");
    expect(await own.find("quarry road")).toEqual([]);

    vi.setSystemTime(Date.now() + 61_000);
    await expect.poll(() => own.find("quarry road")).toEqual(["Quarry Road"]);
  });

  it("are confirmed by their exact spelling, whatever the collation", async () => {
    const own = await lookups();
    await own.find("mill lane");
    await own.change("UPDATE sites SET name = upper(name)");
    expect(await own.find("mill lane")).toEqual([]);
  });

  it.each([
    ["cannot be read", () => Promise.reject(new TabiyaError("query_too_costly", "No."))],
    ["are slow to read", () => new Promise(() => {})],
  ])("come from the shared index, confirmed, when they %s", async (_, beforeReading) => {
    const own = Object.assign(await lookups(), { beforeReading });
    expect(await own.find("harbour")).toEqual(["Harbour Street"]);
  });
});
