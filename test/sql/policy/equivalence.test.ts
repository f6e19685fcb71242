import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { TabiyaError } from "../../../core/errors.ts";
import { seededRandom } from "../../../eval/benchmarks/values/data.ts";
import { guard } from "../../../sql/guard.ts";
import { guardUnder, policyFaults, Role } from "../../../sql/policy.ts";
import { hasPostgres, startPostgres } from "../../support/postgres.ts";
import { loadPostgresParser } from "../fixtures.ts";
import { queries } from "../random-sql.ts";
import { openOnD1, openPostgres, openSqlite } from "./engines.ts";
import { mangle, randomQuery } from "./random-queries.ts";
import { dice, randomPolicy, SHOP } from "./shop.ts";

/** For a longer search: POLICY_SEED=2 POLICY_SCALE=20. */
const SEED = Number(process.env.POLICY_SEED ?? 1);
const SCALE = Number(process.env.POLICY_SCALE ?? 1);
const LONG = { timeout: 120_000 * SCALE };

async function outcomeOf(check, database) {
  let query;
  try {
    query = check().query;
  } catch (error) {
    if (error instanceof TabiyaError) {
      return { refusal: error.toFailure() };
    }
    throw error;
  }
  return database.rows(query).then(
    (rows) => ({ columns: query.columns, rows: rows.map((row) => JSON.stringify(row)).sort() }),
    (error) => ({
      failed: error.code === "query_too_costly" ? "in the cost check" : "in the engine",
    }),
  );
}

/** A policy may refuse a query in which two tables share a name. */
function isExcused({ refusal }, expected) {
  return !expected.refusal && refusal?.code === "sql_unsupported" && /alias/.test(refusal.message);
}

/** Holds each query under a policy against the permitted copy, refusals word for word. Counts those with rows. */
async function compare({ whole, openCopy, policies, write }) {
  const random = dice(seededRandom(SEED));
  onTestFinished(() => whole.close());
  let [asked, excused, withRows] = [0, 0, 0];
  for (let round = 0; round < policies * SCALE; round++) {
    const { rules, claims, copy: statements } = randomPolicy(random);
    expect(policyFaults({ roles: { any: { tables: rules } } }, whole.schema)).toEqual([]);
    const rights = new Role(rules, whole.schema).rightsFor(claims);
    const copy = await openCopy(statements);
    copy.schema.tables = copy.schema.tables.filter(({ name }) => name in rules);

    for (const sql of write(random, round)) {
      const expected = await outcomeOf(() => guard(sql, copy.schema), copy);
      const actual = await outcomeOf(() => guardUnder(rights, sql, whole.schema), whole);
      asked++;
      if (isExcused(actual, expected)) {
        excused++;
      } else {
        expect(actual, JSON.stringify({ sql, rules, claims })).toEqual(expected);
      }
      withRows += Number(actual.rows?.length > 0);
    }
    await copy.close();
  }
  expect(excused / asked).toBeLessThan(0.05);
  return withRows / SCALE;
}

const times = (count, make) => Array.from({ length: count }, make);

describe(
  "a query under a policy equals the same query on a copy of what is permitted",
  LONG,
  () => {
    it("on SQLite", async () => {
      const withRows = await compare({
        whole: await openSqlite(SHOP),
        openCopy: openSqlite,
        policies: 30,
        write: (random) => times(40, () => randomQuery(random, "sqlite")),
      });
      expect(withRows).toBeGreaterThan(300);
    });

    it("on SQLite, when the query is mangled or its names collide", async () => {
      const colliding = queries(["rowid", "cost", "customer_id"]);
      const withRows = await compare({
        whole: await openSqlite(SHOP),
        openCopy: openSqlite,
        policies: 15,
        write: (random, round) => [
          ...times(120, () => mangle(randomQuery(random, "sqlite"), random)),
          ...fc.sample(colliding, { seed: SEED + round, numRuns: 60 }),
        ],
      });
      expect(withRows).toBeGreaterThan(50);
    });

    it("through D1, whose cost check admits them all", async () => {
      const withRows = await compare({
        whole: await openOnD1(SHOP),
        openCopy: openSqlite,
        policies: 8,
        write: (random) => times(15, () => randomQuery(random, "sqlite")),
      });
      expect(withRows).toBeGreaterThan(25);
    });

    it.skipIf(!hasPostgres)("on PostgreSQL, whole and mangled", async () => {
      loadPostgresParser();
      const postgres = await startPostgres();
      onTestFinished(() => postgres.stop());
      const copyUrl = await postgres.createDatabase("");
      const withRows = await compare({
        whole: await openPostgres(postgres.url, SHOP),
        openCopy: (statements) => openPostgres(copyUrl, statements),
        policies: 10,
        write: (random) => [
          ...times(40, () => randomQuery(random, "postgres")),
          ...times(40, () => mangle(randomQuery(random, "postgres"), random)),
        ],
      });
      expect(withRows).toBeGreaterThan(100);
    });
  },
);
