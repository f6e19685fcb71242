import type { Readable } from "node:stream";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { type Dispatcher, request } from "undici";
import type { Answer, FinishedStep } from "../core/answer.ts";
import { type ErrorCode, messageOf, TabiyaError } from "../core/errors.ts";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Payload {
  headers: Record<string, string>;
  body: string | Uint8Array | Readable;
}

interface Problem {
  code: ErrorCode;
  detail: string;
}

/** The HTTP API, as one bearer of a token. Problem documents are thrown as errors. */
export class Api {
  readonly url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  async json<Reply>(method: Method, path: string, payload?: Payload): Promise<Reply> {
    const body = await this.stream(method, path, payload);
    return (await body.json()) as Reply;
  }

  async stream(
    method: Method,
    path: string,
    payload?: Payload,
  ): Promise<Dispatcher.ResponseData["body"]> {
    const reply = await request(this.url + path, {
      method,
      headers: { ...payload?.headers, authorization: `Bearer ${this.#token}` },
      body: payload?.body,
      // A large import sends no headers for minutes. The server bounds its own work.
      headersTimeout: 0,
    }).catch((error: unknown) => {
      throw new TabiyaError("source_unavailable", `Cannot reach ${this.url}: ${messageOf(error)}.`);
    });

    if (reply.statusCode < 300) {
      return reply.body;
    }
    if (reply.headers["content-type"] !== "application/problem+json") {
      await reply.body.dump();
      throw new TabiyaError("internal", `${this.url} answered ${reply.statusCode}. Is it Tabiya?`);
    }
    throw errorOf((await reply.body.json()) as Problem);
  }

  async ask(database: string, ask: object, onStep: (step: FinishedStep) => void): Promise<Answer> {
    const payload = jsonPayload(ask);
    payload.headers.accept = "text/event-stream";
    const body = await this.stream("POST", `${databasePath(database)}/ask`, payload);

    for await (const { event, data } of serverSentEvents(body)) {
      if (event === "step") {
        onStep(JSON.parse(data));
      } else if (event === "answer") {
        return JSON.parse(data);
      } else if (event === "error") {
        throw errorOf(JSON.parse(data));
      }
    }
    throw new TabiyaError("source_unavailable", "The server stopped before it answered.");
  }
}

export function jsonPayload(value: unknown): Payload {
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}

export function databasePath(name: string): string {
  return `/v1/databases/${encodeURIComponent(name)}`;
}

async function* serverSentEvents(body: Readable): AsyncIterable<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const decoder = new TextDecoder();
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    yield* events.splice(0);
  }
}

function errorOf({ code, detail }: Problem): TabiyaError {
  return new TabiyaError(code, detail);
}
