// PLACEHOLDER
import { RpcTarget } from "cloudflare:workers";
import { TabiyaError } from "../../../core/errors.ts";
import type { Execution } from "../../../core/view.ts";
import type { ScopedView } from "../access/scoped-view.ts";
import type { DatabaseHost } from "../host.ts";

/** Previews, applies, undoes and logs a database's changes. */
export class Writes extends RpcTarget {
  readonly #host: DatabaseHost;

  constructor(host: DatabaseHost) {
    super();
    this.#host = host;
  }

  /** Readies the source for writes. Called before they are switched on, and again for a new source. */
  async enable(): Promise<void> {}

  /** Called, when writes are on, for a model's SQL that the guard refused as `sql_not_read_only`. */
  async preview(_view: ScopedView, _sql: string): Promise<Execution> {
    throw new TabiyaError("sql_not_read_only", this.#host.preferences.get().writes);
  }

  /** When `resume` is next due. The object's one alarm is set for the earliest. */
  dueTimes(): number[] {
    return [];
  }

  /** Settles whatever a crash left half done. Called by each alarm. */
  async resume(): Promise<void> {}
}
