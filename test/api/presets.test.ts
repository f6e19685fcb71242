import { afterAll, beforeAll, expect, it } from "vitest";
import { sqliteBytes } from "../support/files.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { startService } from "../support/service.ts";

const SHOP = `
  CREATE TABLE cities (id INTEGER PRIMARY KEY, name TEXT, founded TEXT);
  CREATE TABLE staff (id INTEGER PRIMARY KEY, salary REAL);
  INSERT INTO cities VALUES (1, 'Porto', '1123'), (2, 'İzmir', '1424')`;

const COUNT = "SELECT count(*) FROM cities";

let service;
beforeAll(async () => {
  service = await startService({
    settings: ({ url }) => ({
      TABIYA_MODEL_CONTEXT: "2048",
      ...Object.fromEntries(
        ["keywords", "select", "test"].map((role) => [
          `TABIYA_${role.toUpperCase()}_MODEL_URL`,
          url.replace("/v1", `/${role}/v1`),
        ]),
      ),
    }),
  });
  await service.tenant.upload("shop", "shop.sqlite", sqliteBytes(SHOP));
});
afterAll(() => service.stop());

/** Each role has an endpoint of its own, so a reply can go by role. */
async function ask(replies, body, database = "shop", question = "How many cities are there?") {
  service.model.say((call) => {
    const reply = replies[call.path.split("/")[1]] ?? replies.otherwise;
    return typeof reply === "function" ? reply(call) : reply;
  });
  return (await service.tenant.ask(database, question, { trace: true, cache: false, ...body }))
    .body;
}

const stepNames = ({ steps }) => steps.map(({ name }) => name);
const lastFinding = ({ trace }, name) =>
  trace.findings.findLast((found) => found.name === name).value;

it.each(["chess-ir-ss-cg", "chess-ir-cg-ut", "mac-sql"])(
  "%s answers with a model that only ever writes one SQL block",
  async (preset) => {
    const answer = await ask({ otherwise: sqlBlock(COUNT) }, { preset });
    expect(answer).toMatchObject({ status: "answered", rows: [[2]] });
    expect(lastFinding(answer, "schema").tables).toHaveLength(2);
  },
);

it("prunes the schema through the light roles' endpoints, and goes on when one is down", async () => {
  const replies = {
    keywords: { status: 401 },
    select: ({ prompt }) =>
      prompt.includes("Choose the tables") ? '["cities"]' : '{"cities": ["name"]}',
    otherwise: sqlBlock(COUNT),
  };
  const answer = await ask(replies, { preset: "chess-ir-ss-cg" });
  expect(stepNames(answer).slice(0, 3)).toEqual([
    "extract_keywords",
    "retrieve_entity",
    "retrieve_context",
  ]);
  expect(answer.steps.filter(({ degraded }) => degraded)).toMatchObject([
    { name: "extract_keywords" },
  ]);
  expect(lastFinding(answer, "schema")).toEqual({
    tables: [{ name: "cities", columns: ["id", "name"] }],
  });
  expect(service.model.requests.at(-1).prompt).not.toContain("salary");
});

it("chooses among candidates by unit tests", async () => {
  const replies = {
    test: ({ prompt }) => (prompt.includes("Test:") ? '{"pass": [2]}' : '["It counts cities."]'),
    otherwise: ({ prompt }) => sqlBlock(prompt.includes("Plan:") ? COUNT : "SELECT 7"),
  };
  const options = { generate_candidate: { samples: 2 } };
  const answer = await ask(replies, { preset: "chess-ir-cg-ut", options });
  expect(answer.rows).toEqual([[2]]);
  expect(stepNames(answer).slice(-2)).toEqual(["generate_unit_test", "evaluate"]);
  expect(lastFinding(answer, "votes")).toMatchObject([{ sql: COUNT, votes: 2 }, { votes: 2 }]);
});

it("shows sub-questions in the steps", async () => {
  const otherwise = `Sub-question 1: How many cities?\n${sqlBlock(COUNT)}`;
  expect((await ask({ otherwise }, { preset: "mac-sql" })).steps[0]).toMatchObject({
    name: "decomposer",
    notes: ["Sub-question 1: How many cities?"],
  });
});

it.each([{ revise: { count: 1000 } }, { evaluate: { enabled: false } }])(
  "refuses the options %j before any model call",
  async (options) => {
    expect(await ask({}, { preset: "fast", options })).toMatchObject({
      status: 400,
      code: "invalid_request",
    });
    expect(service.model.requests).toEqual([]);
  },
);

it("prunes a schema that is too large for the context, and keeps the bridge table", async () => {
  const create = (name, ...columns) => {
    const filler = Array.from(
      { length: 29 - columns.length },
      (_, index) => `attribute_${index} INTEGER`,
    );
    return `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, ${[...filler, ...columns]});`;
  };
  const script = [
    ...Array.from({ length: 7 }, (_, index) => create(`ledger_${index}`)),
    create("pupils", "surname TEXT"),
    create("x_217", "p REFERENCES pupils (id)", "c REFERENCES courses (id)"),
    create("courses", "subject TEXT"),
  ];
  await service.tenant.upload(
    "school",
    "school.sqlite",
    sqliteBytes(`BEGIN; ${script.join("\n")} COMMIT`),
  );

  const otherwise = sqlBlock("SELECT count(*) FROM x_217");
  const answer = await ask(
    { otherwise },
    { preset: "fast" },
    "school",
    "Which pupils take a Latin course?",
  );
  expect(answer.status).toBe("answered");
  expect(answer.steps[0].notes.join()).toContain("of 10 tables");

  const [{ prompt, max_tokens }] = service.model.requests;
  expect(prompt.length / 3 + max_tokens).toBeLessThanOrEqual(2048);
  expect(prompt).toMatch(/CREATE TABLE x_217[^;]*REFERENCES pupils/);
});
