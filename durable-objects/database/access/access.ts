// PLACEHOLDER
import { RpcTarget } from "cloudflare:workers";
import { TabiyaError } from "../../../core/errors.ts";
import type { Caller } from "../../../core/view.ts";
import type { CatalogIndex } from "../catalog-index.ts";
import type { GuardedReads } from "../guarded-reads.ts";
import type { DatabaseHost } from "../host.ts";
import type { ValueIndex } from "../value-index.ts";
import type { ScopedView } from "./scoped-view.ts";

/** What sees the whole database. */
export interface Unscoped {
  reads: GuardedReads;
  values: ValueIndex;
  names: CatalogIndex;
}

/** The database's policy, and each caller's view under it. */
export class Access extends RpcTarget {
  readonly #host: DatabaseHost;
  readonly #whole: Unscoped;

  constructor(host: DatabaseHost, whole: Unscoped) {
    super();
    this.#host = host;
    this.#whole = whole;
  }

  viewFor(caller: Caller): ScopedView {
    if (caller.user !== undefined) {
      throw new TabiyaError("forbidden", "This database has no policy.");
    }
    const { reads, values, names } = this.#whole;
    const { catalog } = this.#host;
    return {
      rightsKey: "",
      get schema() {
        return catalog.schema();
      },
      read: (request) => reads.read(request),
      readAll: (sql) => reads.readAll(sql),
      findValues: (texts, limit) => values.find(texts, limit),
      findColumns: (texts, limit) => names.findColumns(texts, limit),
      findTables: (question, limit) => names.findTables(question, limit),
      namesHidden: () => false,
    };
  }
}
