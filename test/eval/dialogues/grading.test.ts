import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { gradedForm, resultsMatch } from "../../../eval/dialogues/interact/matching.ts";
import { Referee } from "../../../eval/dialogues/interact/referee.ts";
import { PlainSqlite } from "../../../eval/scoring/plain-sqlite.ts";
import { folders, PETS } from "../fixtures.ts";

const folder = folders();
const file = join(folder({ "pets.sqlite": PETS }), "pets.sqlite");
const sqlite = new PlainSqlite(20);
afterAll(() => sqlite.close());

const open = (preparation = []) => Referee.open({ file, preparation }, sqlite, folder());
const query = (gold, ordered = false) => ({ gold: [gold].flat(), category: "Query", ordered });
const change = (...gold) => ({ gold, category: "Management" });

describe("what is run", () => {
  it.each([
    ["SELECT DISTINCT a, count(distinct b)", "SELECT  a, count( b)"],
    ["SELECT ROUND(round(max(a, b), 1) / 2, 2), round(c)", "SELECT ((max(a, b) ) / 2 ), (c)"],
    ["SELECT a IS DISTINCT FROM b, a IS NOT DISTINCT FROM c", undefined],
    ["SELECT DISTINCT ON (a) a", undefined],
    ["SELECT 'DISTINCT -- ROUND(a, 1)', round FROM t", undefined],
  ])("%s", (sql, form = sql) => {
    expect(gradedForm(sql)).toBe(form);
  });
});

describe("two results", () => {
  it.each([
    ["1.004", "1", true],
    ["1.005", "1.01", true],
    ["575666.5049999999", "575666.505", true],
    ["-1e-7", "0", true],
    ["1.01", "1.02", false],
    ["9007199254740993", "9007199254740992", false],
    ["'1", "1", false],
    ["'2025-01-02 10:00:00", "'2025-01-02", true],
    ["'2025-01-02 10:00:00", "'2025-01-03", false],
    [`'{"b": 1, "a": [2]}`, `'{"a":[2],"b":1}`, true],
    ["'[1, 2]", "'[2, 1]", false],
  ])("%s and %s: %s", (a, b, same) => {
    expect(resultsMatch([[a]], [[b]], false)).toBe(same);
  });

  it("are sets unless order counts, and never match when empty", () => {
    const [a, b] = [["1"], ["2"]];
    expect(resultsMatch([b, a, a], [a, b], false)).toBe(true);
    expect(resultsMatch([b, a], [a, b], true)).toBe(false);
    expect(resultsMatch([], [], false)).toBe(false);
  });
});

describe("the referee", () => {
  it("restores the database before each submission, and moves on only with one that passes", async () => {
    const bytes = readFileSync(file);
    const referee = await open(["INSERT INTO pet VALUES (4, 'Ace', 1, 2)"]);
    const older = change("UPDATE pet SET age = age + 1");
    expect(await referee.grade("DELETE FROM pet", older)).toEqual({ passed: false });
    expect(await referee.grade("SELECT 1", older)).toEqual({ passed: false });
    expect((await referee.grade("UPDATE pet SET nope = 1", older)).error).toContain("nope");
    expect(await referee.grade("UPDATE pet SET age = 1 + age", older)).toEqual({ passed: true });

    const total = query("SELECT sum(age) FROM pet");
    expect(await referee.grade("SELECT 18", total)).toEqual({ passed: true });
    expect((await referee.grade("DELETE FROM pet", total)).passed).toBe(false);
    expect(readFileSync(file).equals(bytes)).toBe(true);
  });

  it.each([
    ["CREATE INDEX a ON pet (age)", "CREATE INDEX b ON pet (AGE)", true],
    ["CREATE INDEX a ON pet (age)", "CREATE INDEX a ON pet (name)", false],
    ["CREATE INDEX a ON pet (name)", "CREATE UNIQUE INDEX a ON pet (name)", false],
    ["CREATE VIEW v AS SELECT age FROM pet", "CREATE VIEW V AS SELECT p.age FROM pet p", true],
    ["CREATE VIEW v AS SELECT age FROM pet", "CREATE VIEW v AS SELECT id age FROM pet", false],
    ["CREATE VIEW v AS SELECT age FROM pet", "CREATE TABLE v AS SELECT age FROM pet", false],
    ["CREATE TABLE t (a)", "CREATE TABLE t (b)", false],
    [
      "CREATE TABLE t AS SELECT age FROM pet",
      "CREATE TABLE t AS SELECT DISTINCT age FROM pet",
      false,
    ],
  ])("%s, answered by %s: %s", async (gold, sql, passed) => {
    expect(await (await open()).grade(sql, change(gold))).toEqual({ passed });
  });

  it("runs the statements that lead up to a gold query, on a copy", async () => {
    const gold = query(["CREATE VIEW v AS SELECT 3 AS n", "SELECT n FROM v"]);
    const referee = await open();
    expect((await referee.grade("SELECT n FROM v", gold)).passed).toBe(false);
    expect((await referee.grade("SELECT count(*) FROM pet", gold)).passed).toBe(true);
  });

  it("blames gold that fails, or that changes nothing", async () => {
    const referee = await open();
    await expect(referee.grade("SELECT 1", query("SELECT nope"))).rejects.toThrow(/gold.*nope/);
    await expect(referee.grade("SELECT 1", change("DELETE FROM pet WHERE 0"))).rejects.toThrow(
      "changes nothing",
    );
  });
});
