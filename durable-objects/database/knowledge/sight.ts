import type { Schema } from "../../../core/schema.ts";
import type { KnowledgeBase } from "../../../preprocess/knowledge/base.ts";
import { type Entry, keyOf, namesOf } from "../../../preprocess/knowledge/entries.ts";
import { sqlFault } from "../../../preprocess/knowledge/entry-sql.ts";
import type { Reader } from "../../../preprocess/knowledge/find.ts";
import type { ScopedView } from "../access/scoped-view.ts";

/** Which entries one caller's prompts and answers may hold. */
export class Sight implements Reader {
  readonly schema: Schema;
  readonly #base: KnowledgeBase;
  readonly #view: ScopedView;
  readonly #privateValues: boolean;
  readonly #verdicts = new Map<Entry, boolean>();

  constructor(base: KnowledgeBase, view: ScopedView, privateValues: boolean) {
    this.schema = view.schema;
    this.#base = base;
    this.#view = view;
    this.#privateValues = privateValues;
  }

  /** An entry that quotes a stored value must still be `confirmed`. */
  sees(entry: Entry): boolean {
    const verdict = this.#verdicts.get(entry) ?? this.#judge(entry);
    this.#verdicts.set(entry, verdict);
    return verdict;
  }

  /** Of entries that it `sees`, those whose value, if they quote one, is in the caller's own rows. */
  async confirmed(entries: Entry[]): Promise<Entry[]> {
    const quoted = this.#isTenant() ? [] : entries.flatMap(({ value }) => value ?? []);
    const found = quoted.length === 0 ? [] : await this.#view.findValues(quoted, 1);
    const hidden = quoted.filter((_, index) => found[index]?.[0]?.score !== 1);
    return this.#shown(entries.filter(({ value }) => !hidden.some((text) => text === value)));
  }

  /** With no lookup, so an end user gets none that quotes a value. */
  everything(): Entry[] {
    const entries = this.#base.all.map(({ entry }) => entry).filter((entry) => this.sees(entry));
    return this.#shown(entries.filter(({ value }) => this.#isTenant() || value === undefined));
  }

  #judge(entry: Entry): boolean {
    const { name, definition, sql, value = name } = entry;
    if (this.#privateValues && keyOf(value) !== keyOf(name)) {
      return false;
    }
    if (this.#isTenant()) {
      return true;
    }
    const gaps = (entry.uses ?? []).filter((used) => !this.#base.named(used));
    const text = [...namesOf(entry), definition, sql, ...gaps].join("\n");
    return (
      !this.#view.namesHidden(text) && (sql === undefined || !sqlFault(sql, this.#view.schema))
    );
  }

  /** A link to an entry that is withheld would give its name away. */
  #shown(entries: Entry[]): Entry[] {
    const isWithheld = (name: string): boolean => {
      const used = this.#base.named(name)?.entry;
      return used !== undefined && (!this.sees(used) || used.value !== undefined);
    };
    return entries.map(({ value: _, ...entry }) =>
      entry.uses?.some(isWithheld)
        ? { ...entry, uses: entry.uses.filter((name) => !isWithheld(name)) }
        : entry,
    );
  }

  #isTenant(): boolean {
    return this.#view.rights === undefined;
  }
}
