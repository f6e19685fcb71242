import { Readable } from "node:stream";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newShop } from "../support/customers.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { startService } from "../support/service.ts";
import { deferred, startEndpoint } from "./endpoint.ts";

const JSON_TYPE = { "content-type": "application/json" };

function* endless() {
  for (;;) {
    yield "x".repeat(65_536);
  }
}

/** What the endpoint does, how often it is then tried, and how the question ends. */
const FAULTS = {
  hangs: { act: () => {}, tries: 1, status: 504, code: "model_timeout" },
  drops: { act: (out) => out.destroy(), tries: 5, status: 502, code: "model_unreachable" },
  "breaks off": {
    act: (out) => out.writeHead(200, JSON_TYPE).write('{"choices": [', () => out.destroy()),
    tries: 5,
    status: 502,
    code: "model_unreachable",
  },
  floods: {
    act: (out) => Readable.from(endless()).pipe(out.writeHead(200, JSON_TYPE)),
    tries: 1,
    status: 502,
    code: "model_rejected",
  },
  babbles: {
    act: (out) => out.writeHead(200).end("<html>\u0000"),
    tries: 5,
    status: 502,
    code: "model_rejected",
  },
  "says 429": {
    act: (out) => out.writeHead(429).end(),
    tries: 6,
    status: 503,
    code: "model_unavailable",
  },
  "says 503": {
    act: (out) => out.writeHead(503).end(),
    tries: 5,
    status: 503,
    code: "model_unavailable",
  },
};

/** A step can borrow any role's model, so one Worker serves every arrangement. */
const ROLES = {
  alone: { usual: "generate", impatient: "keywords" },
  backed: { usual: "revise", impatient: "test" },
};

const cases = Object.keys(ROLES).flatMap((arrangement) =>
  Object.keys(FAULTS).map((fault) => ({ arrangement, fault, tries: 0, healed: false })),
);
const caseOf = (arrangement, fault) =>
  cases.find((each) => each.arrangement === arrangement && each.fault === fault);

let faulty;
let service;
let shop;

function ask(each, key) {
  const { usual, impatient } = ROLES[each.arrangement];
  const options = { generate: { role: each.fault === "hangs" ? impatient : usual } };
  const question = `Case ${cases.indexOf(each)}: my items?`;
  const request = { preset: "direct", cache: false, options };
  return each.user.ask("shop", question, request, { "idempotency-key": key });
}

beforeAll(async () => {
  // No fault begins until all have arrived, or the first would send the rest straight to the fallback.
  const arrived = deferred();
  faulty = await startEndpoint(async ({ messages }, response) => {
    const each = cases[messages.at(-1).content.match(/Case (\d+)/)[1]];
    if (each.healed) {
      const choices = [{ message: { content: sqlBlock("SELECT item FROM orders") } }];
      return { choices, usage: { prompt_tokens: 50, completion_tokens: 7 } };
    }
    each.tries++;
    if (cases.every(({ tries, fault }) => tries > 0 || fault === "hangs")) {
      arrived.resolve();
    }
    await arrived.promise;
    FAULTS[each.fault].act(response);
  });
  service = await startService({
    settings: (fallback) => ({
      TABIYA_MODEL_URL: faulty.url,
      TABIYA_KEYWORDS_MODEL_TIMEOUT: "5",
      TABIYA_TEST_MODEL_TIMEOUT: "5",
      TABIYA_TEST_MODEL: "impatient",
      TABIYA_REVISE_FALLBACK_MODEL_URL: fallback.url,
      TABIYA_TEST_FALLBACK_MODEL_URL: fallback.url,
    }),
  });
  service.model.say(sqlBlock("SELECT item FROM orders"));
  shop = await newShop(service.url);
  await shop.patch("/v1/tenants/me/limits", { user: { concurrentRuns: 1 } });

  await Promise.all(
    cases.map(async (each) => {
      each.user = await shop.user();
      each.reply = await ask(each, "first");
    }),
  );
}, 120_000);
afterAll(async () => {
  await service.stop();
  faulty.close();
});

/** A place is given back just after its run's reply. A second run fits only once it has been. */
async function askOnceFree(each, key) {
  let reply;
  const code = async () => {
    reply = await ask(each, key);
    return reply.body.code;
  };
  await expect.poll(code, { timeout: 30_000 }).not.toBe("too_many_runs");
  return reply.body;
}

const ANSWERED_ONCE = { status: "answered", rows: [["kettle"]], usage: { modelCalls: 1 } };

describe.each(Object.entries(FAULTS))("when the model %s", (fault, { tries, status, code }) => {
  it("the question fails by name after bounded retries, frees its place, and can be resumed", async () => {
    const each = caseOf("alone", fault);
    expect(each.reply.body).toMatchObject({ status, code });
    expect(each.reply.body.detail).toContain('Step "generate"');
    expect(each.tries).toBe(tries);

    each.healed = true;
    expect(await askOnceFree(each, "second")).toMatchObject(ANSWERED_ONCE);
    expect(await askOnceFree(each, "first")).toMatchObject(ANSWERED_ONCE);
  });

  it("a fallback answers, with a warning", () => {
    const each = caseOf("backed", fault);
    expect(each.reply.body).toMatchObject(ANSWERED_ONCE);
    expect(each.reply.body.warnings.join()).toContain("fallback");
    expect(each.tries).toBe(tries);
  });
});

it("has charged each question once, and only for calls that were answered", async () => {
  const answers = 3 * Object.keys(FAULTS).length;
  const total = async () => {
    const { days } = (await shop.get("/v1/tenants/me/usage")).body;
    const sum = (field) => days.reduce((all, day) => all + day[field], 0);
    return [sum("questions"), sum("modelCalls"), sum("completionTokens")];
  };
  await expect.poll(total, { timeout: 30_000 }).toEqual([answers, answers, 7 * answers]);
});
