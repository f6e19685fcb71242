import { fold } from "../../core/fold.ts";
import { phraseOf, phrasesOf, termsOf } from "../catalog/terms.ts";

const ABBREVIATION = /(?<![\p{Lu}\p{Ll}\d_])\p{Lu}[\p{Lu}\d]+(?=s?(?![\p{Lu}\p{Ll}\d_]))/gu;
const BRACKETED = /\s*[(（]([^()（）]*)[)）]/g;

/** Fewer initials than this stand for too many things. */
const MIN_INITIALS = 3;

/** `phrasesOf` stops at a few words. A name this long is safe to look for letter by letter. */
const LONG_NAME = 7;

/** One way to name something. */
export interface Label {
  text: string;
  phrase: string;
  /** Folded, without spaces. */
  letters: string;
  /** Its stems, without the words that say nothing. */
  words: string[];
}

/** All that something goes by. */
export interface Labels {
  names: Label[];
  /** Recognised only in capitals, as `CAR` is no car. */
  abbreviations: string[];
}

/** "Loan-to-Value Ratio (LTV)" goes by the words, by `LTV` and by its initials. */
export function labelsOf(names: string[]): Labels {
  const spellings = names.flatMap((name) => {
    const asides = [...name.matchAll(BRACKETED)].map(([, aside = ""]) => aside);
    return [name.replace(BRACKETED, "").trim() || name, ...asides.filter(isAbbreviation)];
  });
  const initials = spellings
    .map((name) => (name.match(/(?<![\p{L}'’])[\p{Lu}\p{Ll}]/gu) ?? []).join("").toUpperCase())
    .filter(({ length }) => length >= MIN_INITIALS);
  return {
    names: spellings.map((text) => ({
      text,
      phrase: phraseOf(text),
      letters: fold(text),
      words: stemsOf(text),
    })),
    abbreviations: [...spellings.filter(isAbbreviation), ...initials],
  };
}

export function isAbbreviation(text: string): boolean {
  return /^\p{Lu}[\p{Lu}\d]+$/u.test(text);
}

export function stemsOf(text: string): string[] {
  return [...new Set(termsOf(text).words)];
}

/** A question or a definition, ready to be asked what it names. */
export class Passage {
  readonly words: Set<string>;
  readonly #phrases: Set<string>;
  readonly #abbreviations: Set<string>;
  readonly #letters: string;

  constructor(text: string) {
    this.words = new Set(stemsOf(text));
    this.#phrases = phrasesOf(text);
    this.#abbreviations = new Set(text.match(ABBREVIATION));
    this.#letters = fold(text);
  }

  names({ names, abbreviations }: Labels): boolean {
    return (
      abbreviations.some((letters) => this.#abbreviations.has(letters)) ||
      names.some((label) => this.#spells(label))
    );
  }

  /** True when it has every word of a name, in whatever order: "customers who are loyal". */
  hasAllOf({ names }: Labels): boolean {
    return names.some(({ words }) => words.length > 1 && words.every((it) => this.words.has(it)));
  }

  #spells({ text, phrase, letters, words }: Label): boolean {
    return (
      this.#phrases.has(phrase) ||
      (text.length >= LONG_NAME &&
        words.length > 1 &&
        words.some((word) => this.words.has(word)) &&
        this.#letters.includes(letters))
    );
  }
}
