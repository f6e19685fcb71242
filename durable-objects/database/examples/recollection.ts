import { isDated, today } from "../../../agents/recall/dates.ts";
import type { Today } from "../../../core/briefing.ts";
import type { VerifiedQuery } from "../../../core/examples.ts";
import type { Question, Turn } from "../../../core/question.ts";
import type { Constant } from "../../../sql/filters.ts";
import { printQuery } from "../../../sql/print.ts";
import type { Query } from "../../../sql/tree.ts";
import type { ScopedView } from "../access/scoped-view.ts";
import type { Preferences } from "../preferences.ts";
import type { Memo } from "../sql-cache.ts";
import { disclosureOf } from "./disclosure.ts";
import { holds, knownValue } from "./known-values.ts";
import type { Library } from "./library.ts";
import { readSlots, type Template, withConstants } from "./template.ts";
import { sameWording, tidy } from "./wording.ts";

const EXAMPLES_IN_PROMPT = 3;

/** How many of the nearest are tried as templates. */
const SHORTLIST = 20;

/** Finds the verified queries that one caller may use for one question. */
export class Recollection {
  readonly #library: Library;
  readonly #view: ScopedView;
  readonly #question: Question;
  readonly #privateValues: boolean;
  /** True when the queries were written on rows that are not all this caller's. */
  readonly #isGuest: boolean;

  constructor(library: Library, preferences: Preferences, view: ScopedView, question: Question) {
    const { like, privateValues } = preferences.get();
    this.#library = library;
    this.#view = view;
    this.#question = question;
    this.#privateValues = privateValues;
    this.#isGuest = view.rights !== undefined || like !== null;
  }

  /** The SQL of the same question, or of the same with other known values. A follow-up is never the same. */
  async answer(now: Today): Promise<Memo | undefined> {
    const { text, evidence = "", history, clarified = [] } = this.#question;
    if (history.length > 0 || clarified.length > 0) {
      return undefined;
    }
    const near = this.#library
      .nearest(text, SHORTLIST)
      .filter((example) => (example.evidence ?? "") === evidence && holdsOn(now, example));
    const same = near.filter(({ question }) => sameWording(question, text));

    for (const example of same.length > 0 ? same : near) {
      const sql = await this.#sqlFrom(example, same.length > 0);
      if (sql !== undefined) {
        const reason =
          same.length > 0 ? "A verified query." : "A verified query, with other values.";
        const confidence = { level: "high" as const, reasons: [reason] };
        return { status: "answered", sql, message: null, code: null, confidence };
      }
    }
    return undefined;
  }

  /** For a prompt. Without `itself`, the question's own is left out, as a regression run needs. */
  async examples({ itself }: { itself: boolean }): Promise<Turn[]> {
    const { text } = this.#question;
    const near = this.#library
      .nearest(text, 2 * EXAMPLES_IN_PROMPT)
      .filter(({ question }) => itself || !sameWording(question, text));

    const turns: Turn[] = [];
    for (const example of near) {
      const reading = this.#library.read(example, this.#view.schema);
      if ("tree" in reading && (await this.#mayPrompt(example, reading.tree))) {
        turns.push({ question: example.question, sql: this.#shown(example, reading.tree) });
      }
      if (turns.length === EXAMPLES_IN_PROMPT) {
        break;
      }
    }
    return turns;
  }

  async #sqlFrom(example: VerifiedQuery, isSame: boolean): Promise<string | undefined> {
    const reading = this.#library.read(example, this.#view.schema);
    if ("broken" in reading) {
      return undefined;
    }
    const tree = isSame ? reading.tree : await this.#refill(reading.tree, reading.template);
    if (tree === undefined || !(await this.#mayShow(tree))) {
      return undefined;
    }
    return isSame ? this.#shown(example, tree) : printQuery(tree, this.#view.schema.dialect);
  }

  async #refill(tree: Query, template: Template): Promise<Query | undefined> {
    const texts = readSlots(template, tidy(this.#question.text));
    if (texts === undefined) {
      return undefined;
    }
    const constants = new Map<Constant, Constant>();
    for (const [index, slot] of template.slots.entries()) {
      const text = texts[index] ?? "";
      for (const filter of sameWording(text, slot.text) ? [] : slot.filters) {
        const known = await knownValue(this.#view, filter, text);
        if (known === undefined) {
          return undefined;
        }
        constants.set(filter.constant, known);
      }
    }
    return withConstants(tree, constants);
  }

  async #mayPrompt(example: VerifiedQuery, tree: Query): Promise<boolean> {
    if (this.#view.namesHidden(example.question)) {
      return false;
    }
    if (this.#privateValues) {
      const { filters, opaque } = disclosureOf(tree, this.#view.schema, this.#question.text);
      return filters.length === 0 && !opaque;
    }
    return this.#mayShow(tree);
  }

  async #mayShow(tree: Query): Promise<boolean> {
    if (!this.#isGuest) {
      return true;
    }
    const { filters, opaque } = disclosureOf(tree, this.#view.schema, this.#question.text);
    for (const filter of opaque ? [] : filters) {
      if (!(await holds(this.#view, filter))) {
        return false;
      }
    }
    return !opaque;
  }

  /** Printing drops comments, which could say anything. */
  #shown({ sql }: VerifiedQuery, tree: Query): string {
    const hidesComments = (this.#isGuest || this.#privateValues) && /--|\/\*/.test(sql);
    return hidesComments ? printQuery(tree, this.#view.schema.dialect) : sql;
  }
}

/** SQL that spells out "last month" is right only for a while. After its day it is just an example. */
function holdsOn(now: Today, example: VerifiedQuery): boolean {
  return !isDated(example) || today(new Date(example.createdAt), now.timezone).date === now.date;
}
