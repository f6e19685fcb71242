import { describe, expect, test } from "vitest";
import { estimateTokens } from "../../core/tokens.ts";
import { completion, endpoint, failure, modelsAt, REQUEST, serve } from "./server.ts";

describe("requests", () => {
  test("carry the model and parameters, and return the reply", async () => {
    const { chat, requests } = await endpoint(() => completion(), { TABIYA_MODEL: "/repository" });
    expect(await chat()).toEqual({
      completions: [{ text: "SELECT 1", cutOff: false }],
      usage: { modelCalls: 1, promptTokens: 7, completionTokens: 3 },
      model: "/repository",
      warnings: [],
    });
    expect(requests[0].body).toEqual({
      model: "/repository",
      messages: REQUEST.messages,
      temperature: 0.5,
      max_tokens: 100,
    });
  });

  test("name no model and no key when none is set", async () => {
    const { chat, requests } = await endpoint(() => completion());
    await chat();
    expect(requests[0].body).not.toHaveProperty("model");
    expect(requests[0].headers).not.toHaveProperty("authorization");
  });

  test.each([
    ["", "/v1/chat/completions"],
    ["/v1/", "/v1/chat/completions"],
    ["/v1beta/openai", "/v1beta/openai/chat/completions"],
    ["/v1/chat/completions", "/v1/chat/completions"],
    ["/deployments/a?api-version=1", "/deployments/a/chat/completions?api-version=1"],
  ])("to the base %j go to %s", async (base, route) => {
    const { origin, requests } = await serve(() => completion());
    await modelsAt(origin + base).chat();
    expect(requests[0].url).toBe(route);
  });

  test.each(["hf_abc", "sk-abc", "a.b/c+d="])("send the key %s", async (key) => {
    const { chat, requests } = await endpoint(() => completion(), { TABIYA_MODEL_KEY: `${key}\n` });
    await chat();
    expect(requests[0].headers.authorization).toBe(`Bearer ${key}`);
  });

  test("go to the role's own endpoint, without the general key", async () => {
    const reviser = await serve(() => completion(["revised"]));
    const { chat, models } = await endpoint(() => completion(), {
      TABIYA_MODEL_KEY: "general",
      TABIYA_REVISE_MODEL_URL: reviser.origin,
      TABIYA_REVISE_MODEL_TEMPLATE: "Mend {sql}",
    });
    expect((await chat({ role: "revise" })).completions[0].text).toBe("revised");
    expect(reviser.requests[0].headers).not.toHaveProperty("authorization");
    expect(models.profile("revise")).toEqual({ contextSize: 8192, template: "Mend {sql}" });
  });

  test("follow no redirect", async () => {
    const other = await serve(() => completion());
    const { chat } = await endpoint(() => ({ status: 307, headers: { Location: other.origin } }));
    await expect(chat()).rejects.toMatchObject(failure("model_rejected", "TABIYA_MODEL_URL"));
    expect(other.requests).toEqual([]);
  });
});

describe("replies", () => {
  const parts = [
    { type: "thinking", thinking: [{ type: "text", text: "wrong" }] },
    { type: "text", text: "SELECT " },
    { type: "text", text: "1" },
  ];

  test.each([
    [{ content: null }, "stop", "", false],
    [{ content: parts }, null, "SELECT 1", false],
    [{ content: "SELECT 1", reasoning_content: "SELECT 2" }, "eos_token", "SELECT 1", false],
    [{ reasoning: "SELECT 2" }, "length", "", true],
    [{ content: "SELECT 1" }, "content_filter", "SELECT 1", true],
  ])("%j, ended by %s", async (message, finish_reason, text, cutOff) => {
    const { chat } = await endpoint(() => ({ body: { choices: [{ message, finish_reason }] } }));
    expect((await chat()).completions).toEqual([{ text, cutOff }]);
  });

  test.each([undefined, null, { prompt_tokens: 0, completion_tokens: "many" }])(
    "with the usage %j have theirs estimated, reasoning included",
    async (usage) => {
      const choices = [{ message: { content: "SELECT 1", reasoning_content: "Count them." } }];
      const { chat } = await endpoint(() => ({ body: { choices, usage } }));
      expect((await chat()).usage).toEqual({
        modelCalls: 1,
        promptTokens: estimateTokens(REQUEST.messages[0].content),
        completionTokens: estimateTokens("Count them.SELECT 1"),
      });
    },
  );

  test.each([
    "",
    "null",
    "<html><title>Welcome</title></html>",
    '{"choices": [{"message": {"content": "SEL',
    '{"choices": []}',
    '{"choices": [null]}',
    '{"choices": [{"message": {"content": 7}}]}',
  ])("such as %j are garbage", async (body) => {
    const { chat, requests } = await endpoint(() => ({ body }));
    await expect(chat()).rejects.toMatchObject(failure("model_rejected", "not a chat completion"));
    expect(requests).toHaveLength(5);
  });
});

describe("errors", () => {
  test.each([
    [400, { error: { message: "Too much.", code: "context_length_exceeded" } }],
    [
      400,
      {
        message:
          "'max_tokens' is too large: 2000. This model's maximum context length is 4096 tokens",
      },
    ],
    [422, { error: "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096." }],
    [422, { error: "Input validation error: `inputs` must have less than 1024 tokens." }],
    [400, { error: { message: "the request exceeds the available context size" } }],
    [500, { error: { message: "Context size has been exceeded." } }],
    [400, { error: "the input length exceeds the context length" }],
    [413, "Payload Too Large"],
  ])("%i %j is an overflow", async (status, body) => {
    const { chat, requests } = await endpoint(() => ({ status, body }));
    await expect(chat()).rejects.toMatchObject(failure("prompt_too_long", "TABIYA_MODEL_CONTEXT"));
    expect(requests).toHaveLength(1);
  });

  test.each([
    [401, "Incorrect API key", "TABIYA_MODEL_KEY"],
    [404, { error: { message: 'model "nope" not found' } }, 'model "nope" not found'],
    [400, { error: "Bad Request: Invalid state" }, "paused"],
    [429, { error: { code: "insufficient_quota" } }, "credit"],
    [200, { error: { code: 402, message: "Pay up" } }, "Pay up"],
  ])("%i %j is not retried", async (status, body, words) => {
    const { chat, requests } = await endpoint(() => ({ status, body }));
    await expect(chat()).rejects.toMatchObject(failure("model_rejected", words));
    expect(requests).toHaveLength(1);
  });

  test.each([200, 400, 401, 429, 500])(
    "from a %i that echoes the key do not hold it",
    async (status) => {
      const { chat } = await endpoint(
        ({ headers }) => ({
          status,
          body: { error: `${"x".repeat(270)} ${headers.authorization}` },
        }),
        { TABIYA_MODEL_KEY: "sk-hush-0123456789abcdefghijklmnop" },
      );
      const error = await chat().catch((thrown) => thrown);
      expect(error.message).toContain(`HTTP ${status}`);
      expect(error.message).not.toContain("hush");
      expect(error.cause).toBeUndefined();
    },
  );

  test("hold nothing of a login or a key in the URL", async () => {
    const { origin, requests } = await serve(({ url, headers }) => ({
      status: 404,
      body: `No ${url} for ${headers.authorization} (p@ss-hush)`,
    }));
    const url = `${origin.replace("//", "//ann:p%40ss-hush@")}/v1?key=hush%2Fkey`;
    const token = btoa("ann:p@ss-hush");
    const { message } = await modelsAt(url)
      .chat()
      .catch((thrown) => thrown);
    expect(requests[0].headers.authorization).toBe(`Basic ${token}`);
    expect(message).toContain("/v1/chat/completions");
    expect(message).not.toContain("hush");
    expect(message).not.toContain(token);
  });
});
