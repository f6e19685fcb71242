import pLimit from "p-limit";
import {
  addUsage,
  type ChatReply,
  type ChatRequest,
  type Models,
  NO_USAGE,
} from "../core/model.ts";
import { Backoff, realSleep, type Sleep } from "./backoff.ts";
import { cutPromptWarnings } from "./cut-prompt.ts";
import { Failover } from "./failover.ts";
import { EndpointFault, explain, type Wording } from "./fault.ts";
import { type Quirks, samplesPerRequest, suspectQuirk, toPayload } from "./quirks.ts";
import { type Reply, readReply } from "./reply.ts";
import type { EndpointSettings, ModelSettings } from "./settings.ts";
import { postChat } from "./transport.ts";

/** A Worker queues connections beyond six, and a queued request's time-out would already be running. */
const PARALLEL_REQUESTS = 6;

export interface ModelOptions {
  sleep?: Sleep;
}

/** What every request made for one `chat` shares. */
interface Call {
  endpoint: EndpointSettings;
  /** Shared with every other call to the same model at the same URL. */
  quirks: Quirks;
  sleep: Sleep;
  signal: AbortSignal;
}

/** Keep the result: it remembers what each endpoint has rejected. An abort throws the signal's reason. */
export function createModels(settings: ModelSettings, options: ModelOptions = {}): Models {
  const { sleep = realSleep } = options;
  const learnt = new Map<string, Quirks>();
  const failover = new Failover();

  function quirksOf({ url, model }: EndpointSettings): Quirks {
    const id = JSON.stringify([url, model]);
    const quirks = learnt.get(id) ?? {};
    learnt.set(id, quirks);
    return quirks;
  }

  async function chatAt(
    endpoint: EndpointSettings,
    request: ChatRequest,
    callerSignal?: AbortSignal,
  ): Promise<ChatReply> {
    const siblings = new AbortController();
    const signal = AbortSignal.any([siblings.signal, ...(callerSignal ? [callerSignal] : [])]);
    try {
      const replies = await sample(
        { endpoint, quirks: quirksOf(endpoint), sleep, signal },
        request,
      );
      return merge(replies, request, endpoint);
    } catch (error) {
      siblings.abort();
      callerSignal?.throwIfAborted();
      throw error instanceof EndpointFault ? explain(error, endpoint, wordingFor(endpoint)) : error;
    }
  }

  return {
    profile(role) {
      const { model, contextSize, template } = settings[role];
      return { model, contextSize, template };
    },

    chat: (request, signal) =>
      failover.send(settings[request.role], (endpoint) => chatAt(endpoint, request, signal)),
  };
}

/** Makes as many requests as it takes. Each yields at least one completion, so the rounds end. */
async function sample(call: Call, request: ChatRequest): Promise<Reply[]> {
  const replies: Reply[] = [];
  let missing = request.samples ?? 1;
  do {
    const shares = split(missing, samplesPerRequest(request, call.quirks));
    const round = await pLimit(PARALLEL_REQUESTS).map(shares, (samples) =>
      send(call, { ...request, samples }),
    );
    replies.push(...round);
    missing -= round.flatMap(({ completions }) => completions).length;
  } while (missing > 0);
  return replies;
}

function split(total: number, most: number): number[] {
  return Array.from({ length: Math.ceil(total / most) }, (_, index) =>
    Math.min(most, total - index * most),
  );
}

/** Sends one request until it succeeds: reworded where a parameter is at fault, otherwise later. */
async function send(call: Call, request: ChatRequest): Promise<Reply> {
  const backoff = new Backoff(call.endpoint.wakeSeconds);
  const suspected: Quirks = {};
  for (;;) {
    const payload = toPayload(request, { ...call.quirks, ...suspected });
    try {
      const reply = readReply(
        await postChat(call.endpoint, payload, call.signal),
        request.messages,
      );
      if (reply.completions.length < (payload.n ?? 1)) {
        suspected.maxSamples = reply.completions.length;
      }
      // Only a success confirms a suspicion, so one bad request cannot spoil the later ones.
      Object.assign(call.quirks, suspected);
      return reply;
    } catch (error) {
      if (!(error instanceof EndpointFault)) {
        throw error;
      }
      const quirk = suspectQuirk(error, payload);
      Object.assign(suspected, quirk);
      if (!quirk) {
        await backoff.wait(error, call.sleep, call.signal);
      }
    }
  }
}

function wordingFor({ names, contextSize }: EndpointSettings): Wording {
  return {
    reply: "a chat completion",
    overflow: `Lower ${names.context} from ${contextSize} to what the endpoint allows.`,
  };
}

function merge(replies: Reply[], request: ChatRequest, endpoint: EndpointSettings): ChatReply {
  const warnings = replies.flatMap((reply) => cutPromptWarnings(reply, request.messages, endpoint));
  return {
    completions: replies.flatMap(({ completions }) => completions).slice(0, request.samples ?? 1),
    usage: replies.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    model: endpoint.model,
    warnings: [...new Set(warnings)],
  };
}
