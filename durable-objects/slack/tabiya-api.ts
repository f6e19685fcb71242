import type { Answer } from "../../core/answer.ts";
import { type ErrorCode, TabiyaError } from "../../core/errors.ts";
import type { Grant } from "../../slack/rules.ts";

/** A file is held in memory on its way to Slack. */
const MAX_FILE_MB = 20;

/** Whom a request is made for. */
export interface Principal {
  tenant: string;
  grant: Grant;
  /** Stands where the audit log has an API key's id, and where the change log has an approver. */
  actor: string;
}

/** Serves a request of the HTTP API, without a token. */
export type Serve = (request: Request, principal: Principal) => Promise<Response>;

/** The API's own routes, so that Slack has the same rights, limits, usage and audit log as HTTP. */
export class TabiyaApi {
  readonly #serve: Serve;
  readonly #principal: Principal;

  constructor(serve: Serve, principal: Principal) {
    this.#serve = serve;
    this.#principal = principal;
  }

  async ask(question: string, conversation: string | undefined, key: string): Promise<Answer> {
    const path = `/databases/${this.#principal.grant.database}/ask`;
    return (await this.#send(path, { question, conversation }, { "Idempotency-Key": key })).json();
  }

  async answer(id: string): Promise<Answer> {
    return (await this.#send(`/answers/${id}`)).json();
  }

  async approve(id: string): Promise<void> {
    await this.#send(`/answers/${id}/approve`, {});
  }

  /** Without a role it comes from the tenant, whose feedback would otherwise be accepted at once. */
  async rate(id: string, rating: "up" | "down"): Promise<void> {
    await this.#send(`/answers/${id}/feedback`, { rating, accept: false });
  }

  async csv(id: string): Promise<Blob> {
    const response = await this.#send(`/answers/${id}/export`);
    const pieces: Uint8Array[] = [];
    let bytes = 0;
    for await (const piece of response.body ?? []) {
      bytes += piece.byteLength;
      if (bytes > MAX_FILE_MB * 1e6) {
        const message = `It takes more than ${MAX_FILE_MB} MB. Ask for fewer rows or columns.`;
        throw new TabiyaError("file_too_large", message);
      }
      pieces.push(piece);
    }
    return new Blob(pieces);
  }

  async #send(path: string, body?: object, headers?: Record<string, string>): Promise<Response> {
    const request = new Request(`https://tabiya.invalid/v1${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
    const response = await this.#serve(request, this.#principal);
    if (!response.ok) {
      const { code, detail } = await response.json<{ code: ErrorCode; detail: string }>();
      throw new TabiyaError(code, detail);
    }
    return response;
  }
}
