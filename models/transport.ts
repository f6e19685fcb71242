import { Buffer } from "node:buffer";
import { chatCompletion } from "@huggingface/inference";
import { messageOf, TabiyaError } from "../core/errors.ts";
import { parseJson } from "../core/parse-json.ts";
import { basicToken } from "./credentials.ts";
import { EndpointFault, readFault } from "./fault.ts";
import type { Payload } from "./quirks.ts";
import type { Endpoint } from "./settings.ts";

const MAX_REPLY_MEGABYTES = 4;

/**
 * Makes one chat request and returns the JSON of its reply.
 * Throws an `EndpointFault` where another request might fare better.
 */
export function postChat(
  endpoint: Endpoint,
  payload: Payload,
  signal: AbortSignal,
): Promise<unknown> {
  // Left alone, the library mangles a URL's query, sends the URL as the model's name, refuses a
  // name that is a path, drops `Retry-After`, and reads a body of any size.
  async function send(_url: unknown, init?: RequestInit): Promise<Response> {
    const body = JSON.stringify({ ...JSON.parse(String(init?.body)), model: endpoint.model });
    return Response.json(await exchange(endpoint, { ...init, body }, asChatReply));
  }

  return withinTimeout(endpoint, signal, (timed) =>
    chatCompletion(
      { ...payload, endpointUrl: endpoint.url },
      // The library would retry a 503 for ever, with no delay.
      { retry_on_error: false, signal: timed, fetch: send },
    ),
  );
}

/** As `postChat`, for any JSON. `read` gives nothing for a reply that is not the one expected. */
export function postJson<T>(
  endpoint: Endpoint,
  payload: object,
  signal: AbortSignal,
  read: (json: unknown) => T | undefined,
): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(payload);
  return withinTimeout(endpoint, signal, (timed) =>
    exchange(endpoint, { method: "POST", headers, body, signal: timed }, read),
  );
}

async function withinTimeout<T>(
  endpoint: Endpoint,
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), endpoint.timeoutSeconds * 1000);
  try {
    return await request(AbortSignal.any([signal, timeout.signal]));
  } catch (error) {
    signal.throwIfAborted();
    if (timeout.signal.aborted) {
      throw new TabiyaError(
        "model_timeout",
        `The model did not finish its reply within ${endpoint.timeoutSeconds} s. ` +
          `Raise ${endpoint.names.timeout} if it needs longer.`,
      );
    }
    if (error instanceof EndpointFault || error instanceof TabiyaError) {
      throw error;
    }
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new EndpointFault("connection", messageOf(cause));
  } finally {
    clearTimeout(timer);
  }
}

async function exchange<T>(
  endpoint: Endpoint,
  init: RequestInit,
  read: (json: unknown) => T | undefined,
): Promise<T> {
  const headers = new Headers(init.headers);
  if (endpoint.login) {
    headers.set("Authorization", `Basic ${basicToken(endpoint.login)}`);
  } else if (endpoint.key) {
    headers.set("Authorization", `Bearer ${endpoint.key}`);
  }
  // Following a redirect would carry the key and the prompt to a URL that nobody set.
  const response = await fetch(endpoint.url, { ...init, headers, redirect: "manual" });

  const text = await readBounded(response, endpoint);
  const json = parseJson(text);
  const reply = response.ok ? read(json) : undefined;
  if (reply === undefined) {
    throw readFault(endpoint.url, response, json ?? text);
  }
  return reply;
}

async function readBounded(response: Response, endpoint: Endpoint): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.byteLength;
    if (bytes > MAX_REPLY_MEGABYTES * 2 ** 20) {
      throw new TabiyaError(
        "model_rejected",
        `The model endpoint sent more than ${MAX_REPLY_MEGABYTES} MB in one reply. ` +
          `Check the server behind ${endpoint.names.url}.`,
      );
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function asChatReply(json: unknown): object | undefined {
  return typeof json === "object" && json !== null && "choices" in json ? json : undefined;
}
