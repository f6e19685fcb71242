import type * as slack from "slack-web-api-client";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/parse-json.ts";

const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;

const SLACK_ORIGINS = ["https://hooks.slack.com", "https://files.slack.com"];

const PASSING_FAULTS = new Set([
  "fatal_error",
  "internal_error",
  "rate_limited",
  "ratelimited",
  "request_timeout",
  "service_unavailable",
  "unreachable",
]);

type Reply = { ok?: boolean; error?: string } | undefined;

interface Methods {
  "chat.postEphemeral": [slack.ChatPostEphemeralRequest, slack.ChatPostEphemeralResponse];
  "chat.postMessage": [slack.ChatPostMessageRequest, slack.ChatPostMessageResponse];
  "chat.update": [slack.ChatUpdateRequest, slack.ChatUpdateResponse];
  "conversations.info": [slack.ConversationsInfoRequest, slack.ConversationsInfoResponse];
  "files.completeUploadExternal": [
    slack.FilesCompleteUploadExternalRequest,
    slack.FilesCompleteUploadExternalResponse,
  ];
  "files.getUploadURLExternal": [
    slack.FilesGetUploadURLExternalRequest,
    slack.FilesGetUploadURLExternalResponse,
  ];
  "oauth.v2.access": [slack.OAuthV2AccessRequest, slack.OAuthV2AccessResponse];
  "users.info": [slack.UsersInfoRequest, slack.UsersInfoResponse];
}

export class SlackError extends Error {
  override readonly name = "SlackError";
  /** Slack's word for it, such as `channel_not_found`. */
  readonly code: string;
  /** The least time to wait. Absent when trying again would not help. */
  readonly retryAfterSeconds: number | undefined;

  constructor(action: string, code: string, response?: Response, cause?: unknown) {
    super(`Slack failed ${action}: ${code}${cause ? ` (${messageOf(cause)})` : ""}.`);
    this.code = code;
    const status = response?.status ?? 0;
    const passes = PASSING_FAULTS.has(code) || status === 429 || status >= 500;
    const seconds = Number(response?.headers.get("Retry-After")) || 0;
    this.retryAfterSeconds = passes ? seconds : undefined;
  }
}

/**
 * Slack's Web API. Each call is tried once and has a time limit, which the library's own client
 * cannot give. The caller retries from its alarm, so that a wait survives a restart.
 */
export class WebApi {
  readonly #base: string;
  readonly #token: string | undefined;

  constructor(base: string, token?: string) {
    this.#base = base.replace(/\/*$/, "/");
    this.#token = token;
  }

  async call<Method extends keyof Methods>(
    method: Method,
    request: Methods[Method][0],
  ): Promise<Methods[Method][1]> {
    const fields = Object.entries(request)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
    const { response, text } = await post(method, this.#base + method, {
      headers: this.#token === undefined ? {} : { Authorization: `Bearer ${this.#token}` },
      body: new URLSearchParams(Object.fromEntries(fields)),
    });
    const reply = parseJson(text) as Reply;
    if (!response.ok || reply?.ok !== true) {
      throw new SlackError(method, reply?.error ?? `http_${response.status}`, response);
    }
    return reply as Methods[Method][1];
  }

  /** Posts to the `response_url` of a command or a click. */
  respond(url: string, message: object): Promise<void> {
    return this.#postTo("a response", url, {
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(message),
    });
  }

  upload(url: string, file: Blob): Promise<void> {
    return this.#postTo("an upload", url, {
      headers: { "Content-Type": "application/octet-stream" },
      body: file,
      signal: AbortSignal.timeout(UPLOAD_TIMEOUT_MS),
    });
  }

  /** These addresses come in payloads, and data must go nowhere but to Slack. */
  async #postTo(action: string, url: string, request: RequestInit): Promise<void> {
    const origins = [...SLACK_ORIGINS, new URL(this.#base).origin];
    if (!origins.some((origin) => url.startsWith(`${origin}/`))) {
      throw new SlackError(action, "foreign_url");
    }
    const { response, text } = await post(action, url, request);
    const reply = parseJson(text) as Reply;
    if (!response.ok || reply?.ok === false) {
      const code = reply?.error ?? text.match(/^\w{1,64}$/)?.[0] ?? `http_${response.status}`;
      throw new SlackError(action, code, response);
    }
  }
}

async function post(
  action: string,
  url: string,
  request: RequestInit,
): Promise<{ response: Response; text: string }> {
  try {
    const signal = request.signal ?? AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { ...request, method: "POST", redirect: "manual", signal });
    return { response, text: await response.text() };
  } catch (error) {
    throw new SlackError(action, "unreachable", undefined, error);
  }
}
