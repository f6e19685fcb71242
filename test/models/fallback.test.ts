import { describe, expect, test } from "vitest";
import { completion, endpoint, failure, serve } from "./server.ts";

async function withFallback(respond, respondSecond = () => completion(["spare"]), env = {}) {
  const spare = await serve(respondSecond);
  const own = await endpoint(respond, {
    TABIYA_MODEL: "own",
    TABIYA_MODEL_KEY: "own-key",
    TABIYA_FALLBACK_MODEL_URL: spare.origin,
    TABIYA_FALLBACK_MODEL: "spare",
    ...env,
  });
  return { ...own, spare };
}

describe("a fallback", () => {
  test("is left alone while the role's endpoint answers", async () => {
    const { chat, spare } = await withFallback(() => completion());
    expect(await chat()).toMatchObject({ model: "own", warnings: [] });
    expect(spare.requests).toEqual([]);
  });

  test.each([{ status: 500 }, { status: 401 }, { status: 429 }, { body: "<html>" }])(
    "answers after %j, without the other's key, and is tried first next time",
    async (reply) => {
      const { chat, requests, spare } = await withFallback(() => reply);
      expect(await chat()).toMatchObject({
        model: "spare",
        completions: [{ text: "spare" }],
        warnings: [expect.stringContaining("fallback")],
      });
      expect(spare.requests[0].headers).not.toHaveProperty("authorization");

      const failed = requests.length;
      await chat();
      expect([requests.length, spare.requests.length]).toEqual([failed, 2]);
    },
  );

  test("spares the wait for an endpoint that is starting up", async () => {
    const { chat, waits } = await withFallback(() => ({ status: 503, body: "Loading model" }));
    expect((await chat()).model).toBe("spare");
    expect(waits).toEqual([]);
  });

  test("gives way again when it fails itself", async () => {
    const { chat } = await withFallback(
      ({ count }) => (count === 1 ? { status: 401 } : completion()),
      () => ({ status: 401 }),
    );
    await expect(chat()).rejects.toMatchObject(failure("model_rejected", "TABIYA_FALLBACK_MODEL"));
    expect((await chat()).model).toBe("own");
  });

  test("is not sent a prompt that was too long", async () => {
    const { chat, spare } = await withFallback(() => ({ status: 413 }));
    await expect(chat()).rejects.toMatchObject(failure("prompt_too_long"));
    expect(spare.requests).toEqual([]);
  });

  test("can be a role's own", async () => {
    const reviser = await serve(() => completion(["revised"]));
    const { chat } = await withFallback(() => ({ status: 401 }), undefined, {
      TABIYA_REVISE_FALLBACK_MODEL_URL: reviser.origin,
    });
    expect((await chat({ role: "revise" })).completions[0].text).toBe("revised");
    expect(reviser.requests[0].body).not.toHaveProperty("model");
  });
});

describe("token probabilities", () => {
  const withLogprobs = (logprobs) => ({
    body: { choices: [{ message: { content: "SELECT 1" }, logprobs }] },
  });

  test("are read where the endpoint gives them", async () => {
    const content = [{ token: "SELECT 1", logprob: -0.5 }];
    const { chat, requests } = await endpoint(() => withLogprobs({ content }));
    const { completions } = await chat({ logprobs: true });
    expect(requests[0].body.logprobs).toBe(true);
    expect(completions[0].tokens).toEqual([{ text: "SELECT 1", logprob: -0.5 }]);
  });

  test.each([null, {}, { content: [] }, { content: [{ token: "a" }] }])(
    "are done without when they come as %j",
    async (logprobs) => {
      const { chat } = await endpoint(() => withLogprobs(logprobs));
      expect((await chat({ logprobs: true })).completions[0].tokens).toBeUndefined();
    },
  );

  test.each([
    { status: 403, body: "You are not allowed to request logprobs from this model" },
    { status: 400, body: "Invalid argument" },
  ])("are not asked for again after %j", async (refusal) => {
    const { chat, requests } = await endpoint(({ body }) =>
      body.logprobs ? refusal : completion(),
    );
    await chat({ logprobs: true });
    await chat({ logprobs: true });
    expect(requests.map(({ body }) => body.logprobs)).toEqual([true, undefined, undefined]);
  });
});
