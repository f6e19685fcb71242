import { describe, expect, it } from "vitest";
import { PRESET_NAMES } from "../../agents/presets.ts";
import { TabiyaError } from "../../core/errors.ts";
import { DOWN, run, sqlBlock, table } from "./harness.ts";

// The agent asks for the schema itself.
const PRESETS = PRESET_NAMES.filter((name) => name !== "agent");

const filler = (count) => Array.from({ length: count }, (_, index) => `attribute_${index}`);

/** 500 tables of 30 columns. Nothing but its keys tells that `x_217` joins pupils to courses. */
const tables = [
  ...Array.from({ length: 497 }, (_, index) => table(`ledger_${index}`, ...filler(29))),
  table("pupils", ...filler(28), "surname"),
  table("x_217", ...filler(27), "p>pupils", "c>courses"),
  table("courses", ...filler(28), "subject"),
];
const question = { text: "Give the surname of each pupil in a course whose subject is Latin." };
const SQL = "SELECT surname FROM pupils JOIN x_217 ON p = pupils.id JOIN courses ON c = courses.id";

const replies = {
  generate: sqlBlock("SELECT nope FROM pupils"),
  decomposer: sqlBlock("SELECT nope FROM pupils"),
  generate_candidate: [sqlBlock("SELECT 1"), sqlBlock(SQL)],
  revise: sqlBlock(SQL),
  refiner: sqlBlock(SQL),
};
const writerOf = ({ calls }) => calls.find(({ role }) => role === "generate").prompt;

// The harness throws on any prompt that, with its reply, exceeds the context.
describe("on 500 tables of 30 columns", () => {
  it.each(PRESETS)("%s fits every prompt, keeps the bridge, and says so", async (preset) => {
    const ran = await run(preset, replies, { data: { tables }, question, contextSize: 4096 });
    expect(writerOf(ran)).toMatch(
      /CREATE TABLE x_217[^;]*REFERENCES pupils[^;]*REFERENCES courses/,
    );
    expect(writerOf(ran)).toMatch(/CREATE TABLE pupils[^;]*surname/);
    expect(ran.steps.flatMap(({ notes }) => notes).join()).toMatch(
      /prompt shows \d+ of \d+ tables/,
    );

    expect(ran.steps.filter(({ notes }) => new Set(notes).size < notes.length)).toEqual([]);

    const shown = [...writerOf(ran).matchAll(/CREATE TABLE (\w+)/g)].map(([, name]) => name);
    expect(ran.last("schema").tables.map(({ name }) => name)).toEqual(shown);
  });

  it("follows retrieval where the question shares no word with the schema", async () => {
    const retrieval = {
      findTables: () => ["pupils", "courses"],
      findColumns: () => [{ table: "courses", column: "subject", score: 1 }],
    };
    const setup = {
      data: { tables },
      question: { text: "Who learns Latin?" },
      retrieval,
      contextSize: 512,
    };
    expect((await run("direct", replies, setup)).last("schema").tables).toMatchObject([
      { name: "pupils" },
      { name: "x_217", columns: ["id", "p", "c"] },
      { name: "courses", columns: expect.arrayContaining(["id", "subject"]) },
    ]);
  });

  it("keeps a follow-up's SQL and its tables, even when retrieval fails", async () => {
    const findTables = () => {
      throw DOWN;
    };
    const followUp = { text: "And sorted?", history: [{ question: question.text, sql: SQL }] };
    const ran = await run("direct", replies, {
      data: { tables },
      question: followUp,
      retrieval: { findTables },
      contextSize: 1024,
    });
    expect(writerOf(ran)).toContain(SQL);
    expect(writerOf(ran)).toContain("CREATE TABLE x_217");
    expect(ran.degraded).toEqual(["generate"]);
  });
});

it("thins one table that is too wide by itself", async () => {
  const data = { tables: [table("pupils", ...filler(1500), "surname")] };
  expect(writerOf(await run("fast", replies, { data, question, contextSize: 1024 }))).toContain(
    "surname",
  );
});

it("fits however many columns of one table retrieval finds", async () => {
  const data = { tables: [table("pupils", ...filler(1500), "surname")] };
  const findColumns = () => filler(300).map((column) => ({ table: "pupils", column, score: 1 }));
  const setup = { data, question, retrieval: { findColumns }, contextSize: 512 };
  expect(writerOf(await run("direct", replies, setup))).toContain("surname");
});

it("prunes further, twice at most, for an endpoint that counts more tokens", async () => {
  const tooLong = new TabiyaError("prompt_too_long", "The endpoint refused.");
  const setup = { data: { tables: tables.slice(-30) }, question };
  const generate = (prompt) => (prompt.length > 8000 ? tooLong : sqlBlock(SQL));
  const { answer, calls } = await run("direct", { generate }, setup);
  expect([answer.status, calls.length]).toEqual(["answered", 3]);
  await expect(run("direct", { generate: tooLong }, setup)).rejects.toBe(tooLong);
});

it.each(["direct", "fast"])("%s makes no search when the schema fits", async (preset) => {
  const { searches, steps } = await run(preset, { generate: sqlBlock("SELECT 1") });
  expect([searches, steps[0].notes]).toEqual([[], []]);
});

it.each(PRESETS)("%s refuses a question that no pruning makes room for", async (preset) => {
  const setup = { question: { text: "Long? ".repeat(600) }, contextSize: 600 };
  await expect(run(preset, replies, setup)).rejects.toMatchObject({ code: "prompt_too_long" });
});
