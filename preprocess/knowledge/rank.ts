import { fold } from "../../core/fold.ts";
import type { Schema } from "../../core/schema.ts";
import { phraseOf } from "../catalog/terms.ts";
import type { Indexed, KnowledgeBase } from "./base.ts";
import { type Labels, type Passage, stemsOf } from "./labels.ts";

/** Words that any question about data may hold. */
const COMMON = new Set(
  stemsOf(`number count total sum average mean amount value name id data record row table type
  calculate define identify show list include need want see like look get make use based per also
  only just one top highest lowest largest high low first last sort order group result year month
  day date time select join null`),
);

/** What a word counts for, of a rare word's 1, when it could be there for another reason. */
const DISCOUNT = { common: 0.1, table: 0.1, column: 0.6 };

/** What a word of the definition counts for, beside one of the name. */
const DEFINITION_WEIGHT = 0.45;

/** What the words that are shared must come to, for an entry that is not named. */
const MIN_SCORE = 0.6;

/** Above anything that shared words come to. */
const NAMED = 100;

interface SchemaWords {
  /** The last word of each table's name, which says what its rows are. */
  tables: Set<string>;
  columns: Set<string>;
  /** Each table's and column's whole name. */
  phrases: Set<string>;
  /** All descriptions, folded. */
  described: string;
}

const schemaWords = new WeakMap<Schema, SchemaWords>();

export interface Match {
  indexed: Indexed;
  score: number;
  /** True when the text names it, rather than just resembles it. */
  named: boolean;
}

/** Weighs a knowledge base's entries against a text, knowing which words the schema accounts for. */
export class Ranker {
  readonly #base: KnowledgeBase;
  readonly #schema: SchemaWords;

  constructor(base: KnowledgeBase, schema: Schema) {
    this.#base = base;
    this.#schema = schemaWords.get(schema) ?? wordsOf(schema);
    schemaWords.set(schema, this.#schema);
  }

  /** Best first. */
  matches(text: Passage): Match[] {
    const said = [...text.words];
    return this.#base.all
      .map((indexed) => {
        const named =
          text.names(indexed.labels) ||
          text.hasAllOf(indexed.labels) ||
          this.#governs(indexed, text);
        return { indexed, named, score: this.#score(indexed, said) + (named ? NAMED : 0) };
      })
      .filter(({ score }) => score >= MIN_SCORE)
      .sort((a, b) => b.score - a.score);
  }

  /** True when a text has the name, or two or more words that make up most of it. */
  nearlyNames(text: Passage, labels: Labels): boolean {
    return (
      text.names(labels) ||
      labels.names.some(({ words }) => {
        const shared = words.filter((word) => text.words.has(word));
        return shared.length > 1 && this.#weigh(shared) > 0.6 * this.#weigh(words);
      })
    );
  }

  isInSchema({ names }: Labels): boolean {
    const { phrases, described } = this.#schema;
    return names.some(({ phrase, letters }) => phrases.has(phrase) || described.includes(letters));
  }

  /** A rule holds for every question about a table that it speaks of. */
  #governs({ entry, labels, words }: Indexed, text: Passage): boolean {
    return (
      entry.kind === "rule" &&
      [...words, ...labels.names.flatMap((label) => label.words)].some(
        (word) => text.words.has(word) && this.#schema.tables.has(word),
      )
    );
  }

  #score({ labels, words }: Indexed, said: string[]): number {
    const inName = labels.names.map((label) => {
      const shared = this.#weigh(label.words.filter((word) => said.includes(word)));
      const share = shared === 0 ? 0 : shared / this.#weigh(label.words);
      return shared * (0.5 + share);
    });
    const inDefinition = this.#weigh(said.filter((word) => words.has(word)));
    return Math.max(...inName) + DEFINITION_WEIGHT * inDefinition;
  }

  #weigh(words: string[]): number {
    return words.reduce((sum, word) => sum + this.#base.rarity(word) * this.#discount(word), 0);
  }

  #discount(word: string): number {
    if (COMMON.has(word) || /^(?:\d+|[a-z])$/.test(word)) {
      return DISCOUNT.common;
    }
    if (this.#schema.tables.has(word)) {
      return DISCOUNT.table;
    }
    return this.#schema.columns.has(word) ? DISCOUNT.column : 1;
  }
}

function wordsOf({ tables }: Schema): SchemaWords {
  const described = tables.flatMap((table) => [table, ...table.columns]);
  const tableNames = tables.map(({ name }) => name);
  const columnNames = [
    ...new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name))),
  ];
  return {
    tables: new Set(tableNames.flatMap((name) => stemsOf(name).slice(-1))),
    columns: new Set([...tableNames, ...columnNames].flatMap(stemsOf)),
    phrases: new Set([...tableNames, ...columnNames].map(phraseOf)),
    described: fold(described.map(({ description = "" }) => description).join("|")),
  };
}
