import { TabiyaError } from "../core/errors.ts";
import type { ChatReply } from "../core/model.ts";
import type { EndpointSettings } from "./settings.ts";

/** After a failure, requests spare themselves an endpoint's retries and time-out for this long. */
const REST_MS = 30_000;

type Send = (endpoint: EndpointSettings) => Promise<ChatReply>;

/** Sends a request to its role's fallback when the role's own endpoint fails. */
export class Failover {
  readonly #restingUntil = new Map<string, number>();

  async send(endpoint: EndpointSettings, send: Send): Promise<ChatReply> {
    const { fallback, url, model, names } = endpoint;
    if (fallback === undefined) {
      return send(endpoint);
    }

    const id = JSON.stringify([url, model]);
    const toOwn = async (): Promise<ChatReply> => {
      try {
        return await send({ ...endpoint, wakeSeconds: 0 });
      } catch (error) {
        if (isEndpointFailure(error)) {
          this.#restingUntil.set(id, Date.now() + REST_MS);
        }
        throw error;
      }
    };
    const toFallback = async (): Promise<ChatReply> => {
      const reply = await send(fallback);
      const warning = `The fallback model answered, as the one at ${names.url} had failed.`;
      return { ...reply, warnings: [...reply.warnings, warning] };
    };

    const isResting = (this.#restingUntil.get(id) ?? 0) > Date.now();
    return isResting ? either(toFallback, toOwn) : either(toOwn, toFallback);
  }
}

async function either<T>(first: () => Promise<T>, second: () => Promise<T>): Promise<T> {
  try {
    return await first();
  } catch (error) {
    if (!isEndpointFailure(error)) {
      throw error;
    }
    return second();
  }
}

function isEndpointFailure(error: unknown): boolean {
  return error instanceof TabiyaError && error.code.startsWith("model_");
}
