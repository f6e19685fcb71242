import type { KnowledgeEntry, KnowledgeFound } from "../core/knowledge.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

/** A database's knowledge base. */
export class KnowledgeClient {
  readonly #transport: Transport;
  readonly #path: string;

  constructor(transport: Transport, databasePath: string) {
    this.#transport = transport;
    this.#path = `${databasePath}/knowledge`;
  }

  list(options?: CallOptions): Promise<KnowledgeEntry[]> {
    return this.#transport.list("entries", this.#path, options);
  }

  /** The entries that a question would get. */
  search(question: string, options?: CallOptions): Promise<KnowledgeFound> {
    const query = { q: question };
    return this.#transport.json("GET", `${this.#path}/search`, { ...options, query });
  }

  /** Adds an entry, in place of any with its name. */
  async set({ name, ...json }: KnowledgeEntry, options?: CallOptions): Promise<void> {
    await this.#transport.json("PUT", this.#path + path`/entries/${name}`, { ...options, json });
  }

  async delete(name: string, options?: CallOptions): Promise<void> {
    await this.#transport.json("DELETE", this.#path + path`/entries/${name}`, options);
  }

  /** Replaces the whole base, with entries or with the text of a YAML file. */
  replace(base: KnowledgeEntry[] | string, options?: CallOptions): Promise<KnowledgeFound> {
    const content =
      typeof base === "string"
        ? { body: new Blob([base], { type: "application/yaml" }) }
        : { json: { entries: base } };
    return this.#transport.json("PUT", this.#path, { ...options, ...content });
  }

  /** The reply's body is the YAML file. */
  export(options?: CallOptions): Promise<Response> {
    return this.#transport.send("GET", this.#path, { ...options, query: { format: "yaml" } });
  }
}
