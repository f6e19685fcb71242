import { stemmer } from "stemmer";
import type { Briefing } from "../../core/briefing.ts";
import { nameWords } from "../../core/name-words.ts";
import type { Column, Schema } from "../../core/schema.ts";
import { stemsIn, stemsOfNames, tablesNamed } from "../dialogue/words.ts";
import { folded } from "../likeness.ts";

const STATUS_COLUMN =
  /status|stage|activ|enabled|disabled|discontinued|deleted|archived|churn|cancel/i;

/** A stem this long is unlikely to lie inside another word by chance. */
const MIN_INNER_LENGTH = 4;

interface Prose {
  stems: Set<string>;
  letters: string;
}

const schemaProse = new WeakMap<Schema, Prose>();

/** The words that a database and its knowledge account for, so that nobody need be asked about them. */
export class Vocabulary {
  readonly #schema: Schema;
  readonly #columns: Column[];
  readonly #names: string[];
  readonly #named: Set<string>;
  readonly #prose: Prose[];

  constructor(schema: Schema, { mentions, knowledge: { entries } }: Briefing) {
    this.#schema = schema;
    this.#columns = schema.tables.flatMap(({ columns }) => columns);
    this.#names = entries.flatMap(({ name, synonyms = [] }) => [name, ...synonyms]);
    this.#named = new Set([...this.#names, ...mentions.map(({ text }) => text)].flatMap(stemsIn));

    const described = schemaProse.get(schema) ?? proseOf(textsIn(schema));
    schemaProse.set(schema, described);
    this.#prose = [described, proseOf(entries.map(({ definition }) => definition))];
  }

  /** In the name of a table, a column or an entry, or in a stored value. */
  names(words: string): boolean {
    return stemsIn(words).every((stem) => this.#isNamed(stem));
  }

  /** Anywhere: in a description, a definition or a common value too. */
  has(words: string): boolean {
    return stemsIn(words).every(
      (stem) => this.#isNamed(stem) || this.#prose.some(({ stems }) => stems.has(stem)),
    );
  }

  hasPhrase(phrase: string): boolean {
    return this.#prose.some(({ letters }) => letters.includes(folded(phrase)));
  }

  hasInitials(letters: string): boolean {
    return [...this.#names, ...this.#columns.map(({ name }) => name)].some(
      (name) => initialsOf(name) === folded(letters),
    );
  }

  hasColumn(word: string): boolean {
    const stem = stemmer(word.toLowerCase());
    return this.#columns.some(({ name }) => stemmer(name.toLowerCase()) === stem);
  }

  hasTable(word: string): boolean {
    return tablesNamed(word, this.#schema).length > 0;
  }

  recordsStatus(): boolean {
    return this.#columns.some(({ name }) => STATUS_COLUMN.test(name));
  }

  /** A name may run its words together, as `creditscore` does. */
  #isNamed(stem: string): boolean {
    const names = stemsOfNames(this.#schema);
    return (
      this.#named.has(stem) ||
      names.has(stem) ||
      (stem.length >= MIN_INNER_LENGTH && [...names].some((name) => name.includes(stem)))
    );
  }
}

function textsIn({ tables }: Schema): string[] {
  return tables
    .flatMap(({ description, columns }) => [
      description,
      ...columns.flatMap(({ description, labels = [], profile }) => [
        description,
        ...labels,
        ...(profile?.frequent ?? []).map(({ value }) => value),
      ]),
    ])
    .filter((text) => typeof text === "string");
}

function proseOf(texts: string[]): Prose {
  return { stems: new Set(texts.flatMap(stemsIn)), letters: texts.map(folded).join("|") };
}

function initialsOf(name: string): string {
  return nameWords(name)
    .map((word) => word.charAt(0))
    .join("");
}
