import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { LlamaContextSequence } from "node-llama-cpp";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { type LocalModel, startLocalModel } from "../../../cli/local-model/start.ts";
import { obtainWeights } from "../../../cli/local-model/weights.ts";
import { useScratch } from "./scratch.ts";
import { END, recite, saveTinyModel } from "./tiny-model.ts";

const scratch = useScratch();
const report = () => {};
const user = (content) => [{ role: "user", content }];
const textOf = (reply) => reply.choices.map((choice) => choice.message.content);

/** The tokens that the template puts around one user message. */
const FRAME = 21;

async function chat(local, body, init = {}) {
  const response = await fetch(`${local.url}/chat/completions`, {
    method: "POST",
    headers: { Authorization: `Bearer ${local.key}` },
    body: JSON.stringify({ messages: user("Hi"), temperature: 0, max_tokens: 16, ...body }),
    ...init,
  });
  return { status: response.status, ...(await response.json()) };
}

describe("a model that recites one reply, from a GGUF file", () => {
  let local: LocalModel;
  beforeAll(async () => {
    const { folder } = saveTinyModel(scratch(), { edit: recite("count(東);") });
    local = await startLocalModel({ model: (await obtainWeights(folder, report)).file, report });
  });
  afterAll(() => local.close());

  it("answers in OpenAI's format, with true usage", async () => {
    expect(await chat(local, { n: 2 })).toMatchObject({
      status: 200,
      object: "chat.completion",
      model: local.name,
      choices: [0, 1].map((index) => ({
        index,
        message: { role: "assistant", content: "count(東);" },
        finish_reason: "stop",
      })),
      usage: { prompt_tokens: FRAME + 2, completion_tokens: 24, total_tokens: FRAME + 26 },
    });
  });

  it.each([
    [{ max_tokens: 3 }, "cou", "length"],
    [{ max_completion_tokens: 2 }, "co", "length"],
    [{ stop: "t(" }, "coun", "stop"],
    [{ stop: [";", "東"] }, "count(", "stop"],
    [{ stop: null, max_tokens: null, top_p: 1, model: "any" }, "count(東);", "stop"],
  ])("honours %j", async (body, content, finish_reason) => {
    expect((await chat(local, body)).choices).toMatchObject([
      { message: { content }, finish_reason },
    ]);
  });

  it.each([
    [{}, ["c", "o", "u", "n", "t", "(", "", "", "東", ")", ";"]],
    [{ stop: "t(" }, ["c", "o", "u", "n"]],
    [{ max_tokens: 7 }, ["c", "o", "u", "n", "t", "(", "\uFFFD"]],
  ])("gives log probabilities whose tokens spell the reply, with %j", async (body, tokens) => {
    const [{ logprobs }] = (await chat(local, { ...body, logprobs: true })).choices;
    expect(logprobs.content.map(({ token }) => token)).toEqual(tokens);
    expect((await chat(local, body)).choices[0].logprobs).toBeNull();
  });

  it("lists itself on loopback, with no more context than it was trained on", async () => {
    const headers = { Authorization: `Bearer ${local.key}` };
    const list = await (await fetch(`${local.url}/models`, { headers })).json();
    expect(list.data).toMatchObject([{ id: local.name, object: "model" }]);
    expect(local.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
    expect(local.contextSize).toBe(1024);
  });

  it("needs the key", async () => {
    expect((await fetch(`${local.url}/models`)).status).toBe(401);
    expect(await chat({ ...local, key: "wrong" }, {})).toMatchObject({
      status: 401,
      error: { code: "invalid_api_key" },
    });
  });

  it.each([
    ["messages", []],
    ["n", 0],
    ["temperature", -1],
    ["max_tokens", 1.5],
    ["stop", ""],
    ["stream", true],
  ])("names a bad %s", async (field, value) => {
    expect(await chat(local, { [field]: value })).toMatchObject({
      status: 400,
      error: { message: expect.stringContaining(field) },
    });
  });

  it("reads a body sent in chunks", async () => {
    const body = new Blob([JSON.stringify({ messages: user("Hi"), temperature: 0 })]).stream();
    expect(textOf(await chat(local, {}, { body, duplex: "half" }))).toEqual(["count(東);"]);
  });

  it("refuses a body that is not JSON", async () => {
    expect((await chat(local, {}, { body: "{" })).status).toBe(400);
  });
});

describe("a random model that never ends, from a safetensors folder", () => {
  let local: LocalModel;
  beforeAll(async () => {
    // With no weights of their own, the end tokens are never among the likeliest.
    const edit = (tensors) => tensors["lm_head.weight"].values.fill(0, 257 * 64, (END + 1) * 64);
    const { folder } = saveTinyModel(scratch(), { edit });
    local = await startLocalModel({ model: folder, contextSize: 512, report });
  });
  afterAll(() => local.close());

  it("reuses a shared prefix without changing the reply", async () => {
    const ask = (question) => chat(local, { messages: user(`${"x".repeat(300)}${question}`) });
    const cold = await ask("first");
    const other = await ask("second");
    const warm = await ask("first");
    expect(cold.usage.prompt_tokens_details.cached_tokens).toBe(0);
    expect(other.usage.prompt_tokens_details.cached_tokens).toBe(306);
    expect(textOf(warm)).toEqual(textOf(cold));
  });

  it("draws different samples, which a seed repeats", async () => {
    const draw = async (seed) => textOf(await chat(local, { temperature: 1, n: 3, seed }));
    const seeded = await draw(7);
    expect(new Set(seeded).size).toBe(3);
    expect(await draw(7)).toEqual(seeded);
    expect(await draw()).not.toEqual(await draw());
  });

  it("gives each of several requests at once its own reply", async () => {
    const ask = async (text) => textOf(await chat(local, { messages: user(text) }))[0];
    const alone = [await ask("apples"), await ask("pears"), await ask("plums and figs")];
    expect(new Set(alone).size).toBe(3);
    expect(await Promise.all(["apples", "pears", "plums and figs"].map(ask))).toEqual(alone);
  });

  it("ends a reply at the edge of the context, with the prompt whole", async () => {
    const messages = user("y".repeat(509 - FRAME));
    const reply = await chat(local, { messages });
    expect(reply.choices[0].finish_reason).toBe("length");
    expect(reply.usage).toMatchObject({ prompt_tokens: 509, completion_tokens: 3 });
    expect((await chat(local, { messages })).usage.prompt_tokens_details.cached_tokens).toBe(508);
  });

  it.each([512 - FRAME, 5_000_000])("refuses a message of %i tokens", async (length) => {
    expect(await chat(local, { messages: user("y".repeat(length)) })).toMatchObject({
      status: 400,
      error: { code: "context_length_exceeded", type: "invalid_request_error" },
    });
  });

  async function startLongRequest(init) {
    const evaluate = vi.spyOn(LlamaContextSequence.prototype, "evaluateWithMetadata");
    onTestFinished(() => evaluate.mockRestore());
    const outcome = chat(local, { n: 128, max_tokens: 400 }, init).catch(() => "dropped");
    await vi.waitUntil(() => evaluate.mock.calls.length > 0, { timeout: 30_000, interval: 5 });
    return { outcome, samplesBegun: () => evaluate.mock.calls.length };
  }

  it("stops generating when the connection drops", async () => {
    const abort = new AbortController();
    const { outcome, samplesBegun } = await startLongRequest({ signal: abort.signal });
    abort.abort();
    expect(await outcome).toBe("dropped");
    expect((await chat(local, {})).status).toBe(200);
    expect(samplesBegun()).toBeLessThan(64);
  });

  it("closes in the middle of a request", async () => {
    const { outcome, samplesBegun } = await startLongRequest({});
    await local.close();
    expect(await outcome).toBe("dropped");
    expect(samplesBegun()).toBeLessThan(64);
    await expect(chat(local, {})).rejects.toThrow();
  });
});

describe("failing to start", () => {
  it("explains a file that is no model", async () => {
    const model = join(scratch(), "notes.gguf");
    writeFileSync(model, "These are not weights.");
    await expect(startLocalModel({ model, report })).rejects.toThrow(/Cannot load .*notes\.gguf/);
  });

  it("explains a bad context size", async () => {
    const options = { model: scratch(), contextSize: Number.NaN, report };
    await expect(startLocalModel(options)).rejects.toThrow(/number of tokens/);
  });

  it("explains a missing node-llama-cpp", async () => {
    vi.doMock("node-llama-cpp", () => Promise.reject(new Error("Cannot find package")));
    onTestFinished(() => vi.doUnmock("node-llama-cpp"));
    await expect(startLocalModel({ model: scratch(), report })).rejects.toThrow(
      /needs node-llama-cpp.*TABIYA_MODEL_URL/s,
    );
  });
});
