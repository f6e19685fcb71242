// PLACEHOLDER
import { RpcTarget } from "cloudflare:workers";
import type { KnowledgeFound } from "../../../core/knowledge.ts";
import type { Question } from "../../../core/question.ts";
import type { ScopedView } from "../access/scoped-view.ts";
import type { DatabaseHost } from "../host.ts";

/** The database's terms, formulas and rules. */
export class Knowledge extends RpcTarget {
  readonly #host: DatabaseHost;

  constructor(host: DatabaseHost) {
    super();
    this.#host = host;
  }

  /** The entries that bear on a question, with all that they build on. */
  async find(_view: ScopedView, _question: Question): Promise<KnowledgeFound> {
    return { entries: this.#host.documents.get("knowledge") ?? [], missing: [] };
  }

  /** Every entry that the caller may see. */
  visibleTo(_view: ScopedView): KnowledgeFound["entries"] {
    return [];
  }
}
