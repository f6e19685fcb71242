import type { Answer } from "../core/answer.ts";
import type { ChangePage } from "../core/change.ts";
import type { DatabaseSettings, DatabaseSummary, Description } from "../core/database.ts";
import type { Result } from "../core/result.ts";
import type { ValueMatch } from "../core/retrieval.ts";
import type { Policy } from "../core/rights.ts";
import { ExamplesClient } from "./examples.ts";
import { KnowledgeClient } from "./knowledge.ts";
import { runEvents } from "./run-events.ts";
import { type Call, type CallOptions, path, type Transport } from "./transport.ts";
import type {
  Ask,
  AskEvent,
  ConversationPage,
  Paging,
  UploadFile,
  VisibleSchema,
} from "./types.ts";

export interface AskOptions extends CallOptions {
  /** For a day, the same key joins or returns the same run. */
  idempotencyKey?: string;
}

export interface UploadOptions extends CallOptions {
  /** The database whose policy, knowledge and verified queries this one is to use. */
  like?: string;
  /** How to read the files, such as `{ dates: "dmy" }`. */
  reading?: Record<string, string>;
}

/** One database, by its name. */
export class DatabaseClient {
  readonly name: string;
  readonly knowledge: KnowledgeClient;
  readonly examples: ExamplesClient;
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, name: string) {
    this.name = name;
    this.#transport = transport;
    this.#path = path`/v1/databases/${name}`;
    this.knowledge = new KnowledgeClient(transport, this.#path);
    this.examples = new ExamplesClient(transport, this.#path);
  }

  /** A question that gets no rows is still an answer: look at its `status`. */
  ask(ask: string | Ask, options?: AskOptions): Promise<Answer> {
    return this.#transport.json("POST", `${this.#path}/ask`, askCall(ask, options));
  }

  /** Asks, and yields each step as it ends, and then the answer. */
  stream(ask: string | Ask, options?: AskOptions): AsyncGenerator<AskEvent, void> {
    return runEvents(this.#transport, `${this.#path}/ask`, askCall(ask, options));
  }

  /** Runs one read, as written. */
  query(sql: string, options: CallOptions & { maxRows?: number } = {}): Promise<Result> {
    const { maxRows, signal } = options;
    return this.#transport.json("POST", `${this.#path}/query`, { json: { sql, maxRows }, signal });
  }

  /** Stored values that resemble a text. */
  values(text: string, options: CallOptions & { limit?: number } = {}): Promise<ValueMatch[]> {
    const query = { q: text, limit: options.limit };
    return this.#transport.list("matches", `${this.#path}/values`, { ...options, query });
  }

  schema(options?: CallOptions): Promise<VisibleSchema> {
    return this.#transport.json("GET", `${this.#path}/schema`, options);
  }

  conversations(
    options: CallOptions & Paging & { subject?: string } = {},
  ): Promise<ConversationPage> {
    const { signal, ...query } = options;
    return this.#transport.json("GET", `${this.#path}/conversations`, { query, signal });
  }

  changes({ signal, ...query }: CallOptions & Paging = {}): Promise<ChangePage> {
    return this.#transport.json("GET", `${this.#path}/changes`, { query, signal });
  }

  /** Creates the database, or replaces it once the new one is whole. */
  upload(files: UploadFile[], options: UploadOptions = {}): Promise<DatabaseSummary> {
    const body = new FormData();
    for (const file of files) {
      body.append("file", "data" in file ? file.data : file, file.name);
    }
    const query = { ...options.reading, like: options.like };
    return this.#transport.json("PUT", this.#path, { query, body, signal: options.signal });
  }

  describe(options?: CallOptions): Promise<DatabaseSummary> {
    return this.#transport.json("GET", this.#path, options);
  }

  configure(json: Partial<DatabaseSettings>, options?: CallOptions): Promise<DatabaseSummary> {
    return this.#transport.json("PATCH", this.#path, { ...options, json });
  }

  refresh(options?: CallOptions): Promise<DatabaseSummary> {
    return this.#transport.json("POST", `${this.#path}/refresh`, options);
  }

  /** The reply's body is a hosted database's SQLite file. */
  export(options?: CallOptions): Promise<Response> {
    return this.#transport.send("GET", `${this.#path}/export`, options);
  }

  delete(options?: CallOptions): Promise<void> {
    return this.#transport.json("DELETE", this.#path, options);
  }

  setDescriptions(json: Description[], options?: CallOptions): Promise<DatabaseSummary> {
    return this.#transport.json("PUT", `${this.#path}/descriptions`, { ...options, json });
  }

  /** Throws `not_found` when there is none. */
  policy(options?: CallOptions): Promise<Policy> {
    return this.#transport.json("GET", `${this.#path}/policy`, options);
  }

  setPolicy(json: Policy, options?: CallOptions): Promise<Policy> {
    return this.#transport.json("PUT", `${this.#path}/policy`, { ...options, json });
  }

  deletePolicy(options?: CallOptions): Promise<void> {
    return this.#transport.json("DELETE", `${this.#path}/policy`, options);
  }
}

function askCall(ask: string | Ask, { idempotencyKey, signal }: AskOptions = {}): Call {
  return {
    json: typeof ask === "string" ? { question: ask } : ask,
    headers: idempotencyKey === undefined ? {} : { "Idempotency-Key": idempotencyKey },
    signal,
  };
}
