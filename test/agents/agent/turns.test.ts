import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readAction } from "../../../agents/agent/read-action.ts";
import { rowsText } from "../../../agents/agent/rows-text.ts";
import { TabiyaError } from "../../../core/errors.ts";
import { run, sqlBlock, table } from "../harness.ts";

const SONGS = "SELECT song FROM tracks";
const read = (text, cutOff = false) => readAction({ text, cutOff });
const play = (replies, agent = {}, setup = {}) =>
  run("agent", { agent: replies }, { options: { agent }, ...setup });

describe("reading an action", () => {
  it.each([
    ["I need the tables.\nAction: get_schema", "get_schema", ""],
    [
      "**Action:** `get_definition` net revenue\nThat should help.",
      "get_definition",
      "net revenue",
    ],
    ["Action: get_definition\nInput: churn", "get_definition", "churn"],
    [`Action: execute\n${sqlBlock(SONGS)}`, "execute", SONGS],
    [`Action: execute ${sqlBlock(SONGS)}`, "execute", SONGS],
    [`ACTION: Execute ${SONGS}`, "execute", SONGS],
    [`<action>execute("SELECT \\"a\\" FROM t")</action>`, "execute", 'SELECT "a" FROM t'],
    ["get_column_meaning('tracks.song')", "get_column_meaning", "tracks.song"],
    ['{"action": "ask", "input": "Which year?"}', "ask", "Which year?"],
    ["<think>Action: ask Why?</think>Action: list_knowledge", "list_knowledge", ""],
    [`Action: execute\n${sqlBlock(SONGS)}\nResult: 3\nAction: submit\nSELECT 3`, "execute", SONGS],
    [sqlBlock(SONGS), "submit", SONGS],
    [`I will ask the database.\n${sqlBlock(SONGS)}`, "submit", SONGS],
  ])("%j", (text, name, input) => {
    expect(read(text)).toEqual({ name, input });
  });

  it.each([
    ["42"],
    [""],
    ["Action: ask"],
    ["Action: submit"],
    ["Action: constructor"],
    [`Action: run_sql\n${sqlBlock(SONGS)}`],
    ["Action: submit\n```sql\nSELECT song FROM tracks WHERE id = 1", true],
    ["Action: ask Do you mean the", true],
  ])("%j is none", (text, cutOff = false) => {
    expect(read(text, cutOff)).toHaveProperty("problem");
  });

  it("reads any text without throwing", () => {
    const piece = fc.constantFrom(
      "Action:",
      "ask",
      "execute",
      "(",
      ")",
      '"',
      "```",
      "\n",
      "{",
      " ",
    );
    fc.assert(
      fc.property(fc.array(piece), fc.boolean(), (pieces, cutOff) => {
        expect(Object.keys(read(pieces.join(""), cutOff))).not.toEqual([]);
      }),
      { seed: 1 },
    );
  });
});

describe("a query's output", () => {
  const shown = (rows) =>
    rowsText({ columns: [{ name: "a", type: "text" }], rows, truncated: false }, false);

  it("is cut to 100 rows, 100 characters a cell and 500 words, and says so", () => {
    const many = shown(Array.from({ length: 101 }, (_, row) => [row])).split("\n");
    expect([many[0], many.at(-1)]).toEqual(["101 rows, of which these are the first:", "99"]);
    expect(shown([["x".repeat(101)]])).toBe(`1 row:\na\n${"x".repeat(100)}…`);
    const wordy = shown(Array.from({ length: 90 }, () => ["b c d e f g h"]));
    expect(wordy.split(":\n")[1].split(/\s+/)).toHaveLength(500);
  });
});

describe("the budget", () => {
  it("charges nothing for a malformed reply, and tells the model what was wrong", async () => {
    const { answer, prompts } = await play(["42", "Action: fly", sqlBlock(SONGS)], { budget: 5 });
    expect(answer).toMatchObject({ status: "answered", budget: { total: 5, spent: 3 } });
    expect(prompts("agent")[2]).toMatch(/held no action[\s\S]*no such action[\s\S]*Budget left: 5/);
  });

  it("allows one final submission once an action is unaffordable, and nothing cheaper", async () => {
    const { answer, executed, prompts } = await play(
      [
        "Action: get_schema",
        "Action: execute SELECT 1",
        "Action: get_column_meaning song",
        sqlBlock("SELECT nope FROM tracks"),
        sqlBlock(SONGS),
      ],
      { budget: 1.5 },
    );
    expect(executed).toEqual(["SELECT nope FROM tracks"]);
    expect(prompts("agent").map((prompt) => prompt.includes("only submit"))).toEqual([
      false,
      false,
      true,
      true,
    ]);
    expect(answer).toMatchObject({
      status: "failed",
      code: "sql_unknown_column",
      budget: { total: 1.5, spent: 4 },
    });
  });

  it("lets a failed submission be mended, also with exactly nothing left", async () => {
    const { answer } = await play([sqlBlock("SELECT nope"), sqlBlock(SONGS)], { budget: 3 });
    expect(answer).toMatchObject({ status: "answered", budget: { spent: 6 } });
  });

  it("ends after 60 turns", async () => {
    const { answer, calls } = await play(["Hmm."]);
    expect(calls).toHaveLength(60);
    expect(answer).toMatchObject({ status: "failed", code: "run_budget_spent", sql: null });
  });

  it("refuses to ask where the caller allows no question", async () => {
    const { answer } = await play(["Action: ask Which?", sqlBlock(SONGS)]);
    expect(answer).toMatchObject({ status: "answered", budget: { spent: 3 } });
  });
});

describe("the transcript", () => {
  const replies = ["Action: get_schema", `Action: execute ${SONGS}`, "Hmm.", sqlBlock(SONGS)];

  it("is the same when the run restarts after every turn", async () => {
    const [whole, restarted] = [await play(replies), await play(replies, {}, { restarts: true })];
    expect(whole.prompts("agent")).toHaveLength(4);
    expect(restarted.prompts("agent")).toEqual(whole.prompts("agent"));
  });

  it("holds a reply that was given to another run", async () => {
    const clarified = [{ about: "term", term: "hit", asked: "What is a hit?", reply: "A single." }];
    const { prompts } = await play([sqlBlock(SONGS)], {}, { question: { clarified } });
    expect(prompts("agent")[0]).toContain("What is a hit?\nThe user replies: A single.");
  });

  it("keeps the schema and the last result within a small context", async () => {
    const tables = Array.from({ length: 200 }, (_, at) => table(`t${at}`, "a", "b", "c"));
    const long = (mark) => `Action: execute SELECT '${mark.repeat(99)}', '${"z ".repeat(49)}'`;
    const { answer, prompts } = await play(
      ["Action: get_schema", ...[..."abcdefgh"].map(long), sqlBlock("SELECT a FROM t0")],
      {},
      { contextSize: 2048, data: { tables } },
    );
    const last = prompts("agent").at(-1);
    expect(answer.status).toBe("answered");
    expect([/CREATE TABLE/, /h{99}/, /a{99}/].map((part) => part.test(last))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it("is shortened when the endpoint finds it too long", async () => {
    const tooLong = new TabiyaError("prompt_too_long", "Too long.");
    const tables = Array.from({ length: 40 }, (_, at) => table(`t${at}`, "a"));
    const { answer, prompts } = await play(
      ["Action: get_schema", tooLong, sqlBlock("SELECT a FROM t0")],
      {},
      { data: { tables } },
    );
    const [, refused, shorter] = prompts("agent");
    expect(answer.status).toBe("answered");
    expect(shorter.length).toBeLessThan(refused.length);
  });
});
