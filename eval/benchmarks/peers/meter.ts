import { request } from "undici";
import { addUsage, NO_USAGE, type Usage } from "../../../core/model.ts";
import { type Listener, listen } from "./listener.ts";

export interface Endpoint {
  url: string;
  model: string;
  key?: string;
  /** Neither peer limits its replies. */
  maxTokens: number;
}

export interface Meter extends Listener {
  /** What was spent since the last reading. */
  take(): Usage;
}

interface Reply {
  usage?: { prompt_tokens: number; completion_tokens: number };
}

/** Passes a peer's requests on to the endpoint, and counts what they cost. */
export async function startMeter({ url, model, key, maxTokens }: Endpoint): Promise<Meter> {
  let spent = NO_USAGE;
  const listener = await listen(async (payload) => {
    const { statusCode, body } = await request(`${url.replace(/\/$/, "")}/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json", authorization: key && `Bearer ${key}` },
      body: JSON.stringify({ ...payload, model, max_tokens: maxTokens }),
      headersTimeout: 0,
    });
    if (statusCode !== 200) {
      throw new Error(`The endpoint answered ${statusCode}: ${await body.text()}`);
    }
    const reply = (await body.json()) as Reply;
    spent = addUsage(spent, {
      modelCalls: 1,
      promptTokens: reply.usage?.prompt_tokens ?? 0,
      completionTokens: reply.usage?.completion_tokens ?? 0,
    });
    return reply;
  });

  return {
    ...listener,
    take() {
      const taken = spent;
      spent = NO_USAGE;
      return taken;
    },
  };
}
