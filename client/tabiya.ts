import type { Answer } from "../core/answer.ts";
import { AnswerClient } from "./answer.ts";
import { DatabaseClient } from "./database.ts";
import {
  type Call,
  type CallOptions,
  type ClientOptions,
  type Method,
  path,
  Transport,
} from "./transport.ts";
import type { EndUserToken, TokenRequest } from "./types.ts";

/** Tabiya's API, as the bearer of an API key or of an end user's token. */
export class Tabiya {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  database(name: string): DatabaseClient {
    return new DatabaseClient(this.#transport, name);
  }

  answer(id: string): AnswerClient {
    return new AnswerClient(this.#transport, id);
  }

  databases(options?: CallOptions): Promise<{ name: string; createdAt: string }[]> {
    return this.#transport.list("databases", "/v1/databases", options);
  }

  /** A conversation's answers, oldest first and without their rows. */
  conversation(id: string, options?: CallOptions): Promise<Answer[]> {
    return this.#transport.list("answers", path`/v1/conversations/${id}`, options);
  }

  deleteConversation(id: string, options?: CallOptions): Promise<void> {
    return this.#transport.json("DELETE", path`/v1/conversations/${id}`, options);
  }

  /** A short-lived token for one of your users. It takes an API key, so call it on your server. */
  createToken(json: TokenRequest, options?: CallOptions): Promise<EndUserToken> {
    return this.#transport.json("POST", "/v1/tokens", { ...options, json });
  }

  /** The sites whose pages may use your end users' tokens. */
  origins(options?: CallOptions): Promise<string[]> {
    return this.#transport.list("origins", "/v1/tenants/me/origins", options);
  }

  async setOrigins(origins: string[], options?: CallOptions): Promise<void> {
    await this.#transport.json("PUT", "/v1/tenants/me/origins", { ...options, json: { origins } });
  }

  /** Any other route that replies with JSON, such as those for keys, limits and usage. */
  request<Reply>(method: Method, route: `/${string}`, call?: Call): Promise<Reply> {
    return this.#transport.json(method, route, call);
  }
}
