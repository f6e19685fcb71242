import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { folders, PETS } from "../eval/fixtures.ts";
import { runCli } from "../support/cli.ts";
import { sqlBlock, startScriptedModel } from "../support/scripted-model.ts";

const folder = folders();
const scratch = folder();
const jsonLines = (...values) => values.map((value) => JSON.stringify(value)).join("\n");
let model;

beforeAll(async () => {
  model = await startScriptedModel();
});
afterAll(() => model.close());

async function evaluate(...args) {
  const env = { TABIYA_MODEL_URL: model.url, TABIYA_CACHE_DIR: scratch };
  const result = await runCli(["eval", ...args, "--no-cache", "--json"], { env });
  return { ...result, json: JSON.parse(result.stdout) };
}

describe("through the Worker", { timeout: 120_000 }, () => {
  it("SParC is scored with and without history, and a broken dialogue is resumed", async () => {
    const turn = (utterance, query) => ({ utterance, query });
    const data = folder({
      "database/pets/pets.sqlite": PETS,
      "dev.json": [
        {
          database_id: "pets",
          interaction: [
            turn("Name the pets.", "SELECT name FROM pet"),
            turn("Which of them are not 5?", "SELECT name FROM pet WHERE age ! = 5"),
          ],
        },
        { database_id: "pets", interaction: [turn("Count the owners.", "SELECT 2")] },
        { database_id: "ships", interaction: [turn("Ships?", "SELECT 1")] },
      ],
    });
    const args = [data, "--preset", "direct", "--history", "both", "--out", join(scratch, "sparc")];
    model.say(({ prompt }) => {
      const isFollowUp = prompt.includes("Name the pets") && prompt.includes("not 5");
      const sql = `SELECT name FROM pet${isFollowUp ? " WHERE age <> 5" : ""}`;
      return prompt.includes("Count the owners") ? { status: 403 } : sqlBlock(sql);
    });
    expect((await evaluate(...args)).json).toMatchObject({
      scored: 3,
      correct: 2,
      skipped: 1,
      broken: [{ index: 1 }],
      withoutHistory: { followUps: { correct: 0 } },
      historyGain: { gained: 1, lost: 0 },
    });
    expect(model.requests).toHaveLength(4);

    model.say(sqlBlock("SELECT count(*) FROM owner"));
    const resumed = await evaluate(...args);
    expect(resumed.json).toMatchObject({
      broken: [],
      withHistory: { interactions: { correct: 2 } },
    });
    expect(model.requests).toHaveLength(1);
  });

  it("a-Interact hides knowledge, answers questions, and follows up on the changed database", async () => {
    const VIEW = "CREATE VIEW seniors AS SELECT name FROM pet WHERE age > 4";
    const data = folder({
      "pets/pets_template.sqlite": PETS,
      "pets/pets_column_meaning_base.json": { "pets|pet|age": "In years" },
      "pets/pets_kb.jsonl": jsonLines(
        { id: 0, knowledge: "Senior", description: "Old.", definition: "Over four." },
        { id: 1, knowledge: "Junior", description: "Young.", definition: "Under two." },
      ),
      "tasks.jsonl": jsonLines(
        {
          instance_id: "pets_1",
          selected_database: "pets",
          amb_user_query: "Make a view of the seniors' names.",
          knowledge_ambiguity: [{ term: "Senior", sql_snippet: "age > 4", deleted_knowledge: 0 }],
          sol_sql: [VIEW],
          category: "Management",
          test_cases: ["raise SystemExit"],
          follow_up: { query: "How many are in it?", sol_sql: ["SELECT count(*) FROM seniors"] },
        },
        { instance_id: "pets_2", selected_database: "pets", amb_user_query: "Gold?", sol_sql: [] },
      ),
    });
    model.say(
      "Action: list_knowledge",
      "Action: get_column_meaning pet.age",
      "Action: ask What is a senior?",
      "AMB(Senior)",
      "A pet over four.",
      sqlBlock(VIEW.replace("4", "1")),
      sqlBlock(VIEW),
      sqlBlock("SELECT count(name) FROM seniors"),
    );
    const { json, status } = await evaluate(data, "--preset", "agent");

    expect(json).toMatchObject({ mode: "a-Interact", reward: 100, skipped: 1, gradedByState: 1 });
    expect(status).toBe(0);
    expect(json.tasks[0].rounds.map(({ budget }) => [budget.total, budget.spent])).toEqual([
      [14, 3],
      [14, 6],
      [8, 3],
      [5, 3],
    ]);
    expect(model.requests.at(-1).prompt).toMatch(/Result: Junior\n[\s\S]*In years[\s\S]*over four/);
  });
});

it("claims no rate where no task has gold, and refuses another benchmark's flags", async () => {
  const task = { instance_id: 1, selected_database: "pets", amb_user_query: "Pets?" };
  const data = folder({ "tasks.jsonl": jsonLines(task) });
  const [bare, flagged] = await Promise.all([evaluate(data), evaluate(data, "--dry-run")]);
  expect([bare.status, bare.json]).toEqual([
    1,
    { scored: 0, correct: 0, skipped: 1, withoutGold: 1, absentDatabases: [] },
  ]);
  expect(flagged.json.detail).toContain("--dry-run does not apply");
});
