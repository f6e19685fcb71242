import type { Answer } from "../core/answer.ts";
import type { KnowledgeEntry } from "../core/knowledge.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";
import type { Opinion } from "./types.ts";

/** One answer, by its id. */
export class AnswerClient {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, id: string) {
    this.#transport = transport;
    this.#path = path`/v1/answers/${id}`;
  }

  /** Waits if its run is still going. */
  get(options?: CallOptions): Promise<Answer> {
    return this.#transport.json("GET", this.#path, options);
  }

  /** Stops its run. Aborting a request only stops waiting for it. */
  cancel(options?: CallOptions): Promise<Answer> {
    return this.#transport.json("POST", `${this.#path}/cancel`, options);
  }

  /** Applies the change that it previewed. Approving again is safe. */
  approve(options?: CallOptions): Promise<Answer> {
    return this.#transport.json("POST", `${this.#path}/approve`, options);
  }

  undo(options?: CallOptions): Promise<Answer> {
    return this.#transport.json("POST", `${this.#path}/undo`, options);
  }

  feedback(opinion: Opinion, options?: CallOptions): Promise<Answer> {
    return this.#transport.json("POST", `${this.#path}/feedback`, { ...options, json: opinion });
  }

  /** Makes knowledge of the replies that led to it. */
  learn(options?: CallOptions): Promise<{ entries: KnowledgeEntry[] }> {
    return this.#transport.json("POST", `${this.#path}/learn`, options);
  }

  /** All of its rows, on the data as it is now. The reply's body is the file. */
  export(format: "csv" | "json", options?: CallOptions): Promise<Response> {
    return this.#transport.send("GET", `${this.#path}/export`, { ...options, query: { format } });
  }
}
