import { z } from "zod";
import type { ChatMessage, Completion, Usage } from "../core/model.ts";
import { estimateTokens } from "../core/tokens.ts";
import { EndpointFault } from "./fault.ts";

/** Servers that do not count send 0, null or nothing. */
const count = z.int().positive().optional().catch(undefined);
const optionalText = z.string().catch("");

const contentParts = z
  .array(z.object({ type: z.string().default("text"), text: optionalText }))
  .transform((parts) => parts.filter(({ type }) => type === "text" || type === "output_text"))
  .transform((parts) => parts.map(({ text }) => text).join(""));

const logprobs = z
  .object({ content: z.array(z.object({ token: z.string(), logprob: z.number() })).min(1) })
  .transform(({ content }) => content.map(({ token, logprob }) => ({ text: token, logprob })));

const choice = z.object({
  message: z.object({
    content: z.union([z.string(), contentParts]).nullish(),
    reasoning_content: optionalText,
    reasoning: optionalText,
  }),
  finish_reason: optionalText,
  logprobs: logprobs.optional().catch(undefined),
});

const usage = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).catch({}),
  cache_read_input_tokens: count,
});

const reply = z.object({
  choices: z.array(choice).min(1),
  usage: usage.optional().catch(undefined),
});

/** Every way in which servers say that the model was stopped before it had finished. */
const UNFINISHED = /length|max_tokens|content_filter|abort|error/i;

export interface Reply {
  completions: Completion[];
  usage: Usage;
  /** The endpoint's own count of the prompt, if it gave one. */
  counted?: { promptTokens: number; cachedTokens: number };
}

/** Reads a chat completion. Reasoning that comes in a field of its own is paid for, but left out. */
export function readReply(json: unknown, messages: ChatMessage[]): Reply {
  const parsed = reply.safeParse(json);
  if (!parsed.success) {
    throw new EndpointFault("garbage", "its choices hold no message");
  }
  const { choices, usage } = parsed.data;
  const written = choices.map(
    ({ message }) => (message.reasoning_content || message.reasoning) + (message.content ?? ""),
  );
  const promptTokens = usage?.prompt_tokens;
  const cachedTokens =
    usage?.prompt_tokens_details.cached_tokens ?? usage?.cache_read_input_tokens ?? 0;

  return {
    completions: choices.map(({ message, finish_reason, logprobs }) => ({
      text: message.content ?? "",
      cutOff: UNFINISHED.test(finish_reason),
      tokens: logprobs,
    })),
    usage: {
      modelCalls: 1,
      promptTokens: promptTokens ?? estimateTokens(messages.map(({ content }) => content).join("")),
      completionTokens: usage?.completion_tokens ?? estimateTokens(written.join("")),
    },
    counted: promptTokens === undefined ? undefined : { promptTokens, cachedTokens },
  };
}
