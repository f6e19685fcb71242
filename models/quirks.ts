import type { ChatMessage, ChatRequest } from "../core/model.ts";
import type { EndpointFault } from "./fault.ts";

/** How an endpoint departs from OpenAI's classic request. Empty until it shows otherwise. */
export interface Quirks {
  /** The most completions that it returns for one request. */
  maxSamples?: number;
  temperature?: "positive" | "omitted";
  tokenLimit?: "max_completion_tokens" | "omitted";
  logprobs?: "omitted";
}

export interface Payload {
  messages: Pick<ChatMessage, "role" | "content">[];
  temperature?: number;
  max_tokens?: number;
  max_completion_tokens?: number;
  n?: number;
  logprobs?: true;
}

const NEARLY_GREEDY = 0.01;

/** llama.cpp reports some invalid requests as a 500. */
const INVALID_STATUSES = [400, 422, 500];

const ABOUT_TOKEN_LIMIT = /max_(completion_|new_)?tokens/i;
const ABOUT_TEMPERATURE = /temperature/i;
const ABOUT_LOGPROBS = /log.?prob/i;
const ABOUT_SAMPLES = /(?<![\\\w])n\b|\bchoices?\b|candidate|n_cmpl|best_of/i;

export function samplesPerRequest(request: ChatRequest, quirks: Quirks): number {
  // vLLM refuses `n` at temperature 0 alone, which must not be learnt as refusing it always.
  const most = request.temperature === 0 ? 1 : quirks.maxSamples;
  return Math.min(request.samples ?? 1, most ?? Number.POSITIVE_INFINITY);
}

export function toPayload(request: ChatRequest, quirks: Quirks): Payload {
  const payload: Payload = { messages: request.messages };
  if (quirks.temperature !== "omitted") {
    const lowest = quirks.temperature === "positive" ? NEARLY_GREEDY : 0;
    payload.temperature = Math.max(request.temperature, lowest);
  }
  if (quirks.tokenLimit !== "omitted") {
    payload[quirks.tokenLimit ?? "max_tokens"] = request.maxTokens;
  }
  const samples = samplesPerRequest(request, quirks);
  if (samples > 1) {
    payload.n = samples;
  }
  if (request.logprobs && quirks.logprobs !== "omitted") {
    payload.logprobs = true;
  }
  return payload;
}

/**
 * The quirk that would explain why a payload was rejected. Each one takes a step that is never
 * taken back, so a series of them ends.
 */
export function suspectQuirk(fault: EndpointFault, sent: Payload): Quirks | undefined {
  // OpenAI refuses them with a 403 for some models.
  if (sent.logprobs && ABOUT_LOGPROBS.test(fault.message)) {
    return { logprobs: "omitted" };
  }
  if (fault.kind === "overflow" || !INVALID_STATUSES.includes(fault.status)) {
    return undefined;
  }
  const isUnexplained = sent.logprobs && fault.kind === "refused";
  return namedQuirk(fault, sent) ?? (isUnexplained ? { logprobs: "omitted" } : undefined);
}

function namedQuirk(fault: EndpointFault, sent: Payload): Quirks | undefined {
  const words = fault.message;
  if (ABOUT_TOKEN_LIMIT.test(words) && (sent.max_tokens ?? sent.max_completion_tokens)) {
    return { tokenLimit: sent.max_tokens ? "max_completion_tokens" : "omitted" };
  }
  if (ABOUT_TEMPERATURE.test(words) && sent.temperature !== undefined) {
    return { temperature: wantsPositive(words, sent) ? "positive" : "omitted" };
  }
  // Refusals of `n` have too many wordings to list, so any other invalid request is tried without it.
  if (sent.n && (fault.kind === "refused" || ABOUT_SAMPLES.test(words))) {
    return { maxSamples: 1 };
  }
  return undefined;
}

/** Leaving the temperature out would turn greedy decoding into sampling at the server's default. */
function wantsPositive(words: string, sent: Payload): boolean {
  return sent.temperature === 0 && /positive|greater than 0|> 0/.test(words);
}
