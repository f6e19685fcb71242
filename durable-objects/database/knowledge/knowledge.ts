import { RpcTarget } from "cloudflare:workers";
import { TabiyaError } from "../../../core/errors.ts";
import type { KnowledgeEntry, KnowledgeFound } from "../../../core/knowledge.ts";
import type { Outcome } from "../../../core/outcome.ts";
import type { Clarified, Question } from "../../../core/question.ts";
import type { Schema } from "../../../core/schema.ts";
import type { Caller } from "../../../core/view.ts";
import { KnowledgeBase } from "../../../preprocess/knowledge/base.ts";
import {
  checkNames,
  type Draft,
  type Entry,
  keyOf,
  refusal,
  withEntry,
} from "../../../preprocess/knowledge/entries.ts";
import { sqlFault } from "../../../preprocess/knowledge/entry-sql.ts";
import { findKnowledge } from "../../../preprocess/knowledge/find.ts";
import { entryFrom } from "../../../preprocess/knowledge/learn.ts";
import type { ScopedView } from "../access/scoped-view.ts";
import type { DatabaseHost } from "../host.ts";
import { Sight } from "./sight.ts";

const NO_ENTRIES: Entry[] = [];

/** The database's terms, formulas and rules. */
export class Knowledge extends RpcTarget {
  readonly #host: DatabaseHost;
  readonly #bases = new WeakMap<Entry[], KnowledgeBase>();

  constructor(host: DatabaseHost) {
    super();
    this.#host = host;
  }

  /** The entries that bear on a question, with all that they build on. */
  async find(view: ScopedView, question: Question): Promise<KnowledgeFound> {
    if (this.#entries().length === 0) {
      return { entries: [], missing: [] };
    }
    const sight = this.#sight(view);
    const { entries, missing } = findKnowledge(this.#base(), question, sight);
    return { entries: await sight.confirmed(entries), missing };
  }

  /** Every entry that the caller may see. */
  visibleTo(view: ScopedView): KnowledgeEntry[] {
    return this.#sight(view).everything();
  }

  list(caller: Caller): Promise<Outcome<Entry[]>> {
    return this.#host.forTenant(caller, () => this.#entries());
  }

  search(caller: Caller, text: string): Promise<Outcome<KnowledgeFound>> {
    return this.#host.forTenant(caller, (view) => this.find(view, { text, history: [] }));
  }

  /** Replaces the whole base, or nothing. `missing` holds what entries declare and none defines. */
  replace(caller: Caller, drafts: Draft[]): Promise<Outcome<KnowledgeFound>> {
    return this.#host.forTenant(caller, ({ schema }) => {
      checkNames(drafts);
      for (const draft of drafts) {
        checkSql(draft, schema);
      }
      const entries = drafts.map(({ entry }) => entry);
      this.#host.documents.set("knowledge", entries);

      const base = this.#base();
      const missing = entries.flatMap(({ uses = [] }) => uses.filter((name) => !base.named(name)));
      return { entries, missing: [...new Set(missing)] };
    });
  }

  put(caller: Caller, entry: Entry): Promise<Outcome<Entry>> {
    return this.#host.forTenant(caller, ({ schema }) => {
      checkSql({ entry }, schema);
      this.#store(withEntry(this.#entries(), entry));
      return entry;
    });
  }

  remove(caller: Caller, name: string): Promise<Outcome<void>> {
    return this.#host.forTenant(caller, () => {
      const others = this.#entries().filter((entry) => keyOf(entry.name) !== keyOf(name));
      if (others.length === this.#entries().length) {
        throw new TabiyaError("not_found", `The knowledge base has no entry "${name}".`);
      }
      this.#store(others);
    });
  }

  /** Makes entries of an answer's clarifications. A term that has an entry by now keeps it. */
  learn(caller: Caller, replies: Clarified[]): Promise<Outcome<Entry[]>> {
    return this.#host.forTenant(caller, ({ schema }) => {
      let entries = this.#entries();
      const learnt: Entry[] = [];
      for (const clarified of replies) {
        const entry = entryFrom(clarified, entries, schema);
        entries = withEntry(entries, entry);
        learnt.push(entry);
      }
      this.#store(entries);
      return learnt;
    });
  }

  #store(entries: Entry[]): void {
    checkNames(entries.map((entry) => ({ entry })));
    this.#host.documents.set("knowledge", entries);
  }

  #entries(): Entry[] {
    return this.#host.documents.get<Entry[]>("knowledge") ?? NO_ENTRIES;
  }

  #base(): KnowledgeBase {
    const entries = this.#entries();
    const base = this.#bases.get(entries) ?? new KnowledgeBase(entries);
    this.#bases.set(entries, base);
    return base;
  }

  #sight(view: ScopedView): Sight {
    return new Sight(this.#base(), view, this.#host.preferences.get().privateValues);
  }
}

function checkSql(draft: Draft, schema: Schema): void {
  const { sql } = draft.entry;
  const fault = sql === undefined ? undefined : sqlFault(sql, schema);
  if (fault !== undefined) {
    throw refusal(draft, `Its SQL was refused. ${fault}`);
  }
}
