import { randomUUID } from "node:crypto";
import { Hono } from "hono";
import { z } from "zod";
import type { Engine, Generation, GenerationRequest } from "./engine.ts";
import { readRequest, unixTime } from "./server.ts";

const stopMarker = z.string().min(1);

const chatSchema = z
  .object({
    messages: z
      .array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }))
      .min(1),
    temperature: z.number().min(0).max(2).nullish(),
    max_tokens: z.int().positive().nullish(),
    max_completion_tokens: z.int().positive().nullish(),
    n: z.int().min(1).max(128).nullish(),
    stop: z.union([stopMarker, z.array(stopMarker).max(16)]).nullish(),
    seed: z.int().nullish(),
    logprobs: z.boolean().nullish(),
    stream: z.literal(false, "Streaming is not supported").nullish(),
  })
  .transform(
    (body): GenerationRequest => ({
      messages: body.messages,
      temperature: body.temperature ?? 1,
      samples: body.n ?? 1,
      stop: [body.stop ?? []].flat(),
      maxTokens: body.max_completion_tokens ?? body.max_tokens ?? undefined,
      seed: body.seed ?? undefined,
      logprobs: body.logprobs ?? undefined,
    }),
  );

/** OpenAI's chat route. Whatever model a request names, this one answers. */
export function chatApi(engine: Engine, name: string): Hono {
  return new Hono().post("/v1/chat/completions", async (c) => {
    const request = await readRequest(c, chatSchema);
    return c.json(chatCompletion(name, await engine.generate(request, c.req.raw.signal)));
  });
}

function chatCompletion(model: string, generation: Generation): object {
  const { samples, promptTokens, cachedTokens } = generation;
  const completionTokens = samples.reduce((sum, sample) => sum + sample.tokenCount, 0);
  return {
    id: `chatcmpl-${randomUUID()}`,
    object: "chat.completion",
    created: unixTime(),
    model,
    choices: samples.map(({ text, cutOff, tokens }, index) => ({
      index,
      message: { role: "assistant", content: text },
      logprobs: tokens
        ? { content: tokens.map(({ text: token, logprob }) => ({ token, logprob })) }
        : null,
      finish_reason: cutOff ? "length" : "stop",
    })),
    usage: {
      prompt_tokens: promptTokens,
      completion_tokens: completionTokens,
      total_tokens: promptTokens + completionTokens,
      prompt_tokens_details: { cached_tokens: cachedTokens },
    },
  };
}
