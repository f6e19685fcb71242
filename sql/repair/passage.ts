import { type Edit, pairBrackets, type Token, tokenize } from "./tokens.ts";

/** SQL that may not parse, read by the indexes of its tokens. A range includes both its ends. */
export class Passage {
  readonly sql: string;
  readonly tokens: Token[];
  readonly #pairs: Map<number, number>;

  constructor(sql: string) {
    this.sql = sql;
    this.tokens = tokenize(sql);
    this.#pairs = pairBrackets(this.tokens);
  }

  /** In lower case, and empty beyond either end. */
  word(index: number): string {
    return this.tokens[index]?.text.toLowerCase() ?? "";
  }

  text(first: number, last = first): string {
    const { start, end } = this.edit(first, last, "");
    return this.sql.slice(start, end);
  }

  edit(first: number, last: number, text: string): Edit {
    return { start: this.tokens[first]?.start ?? 0, end: this.tokens[last]?.end ?? 0, text };
  }

  /** The bracket that pairs with the one at `index`. */
  partner(index: number): number | undefined {
    return this.#pairs.get(index);
  }

  /** The tokens from `first` to the end of its brackets or statement. Inner brackets count as their closing one. */
  restOfLevel(first: number): number[] {
    const indexes: number[] = [];
    for (let index = first; ![")", ";", ""].includes(this.word(index)); index++) {
      index = this.partner(index) ?? index;
      indexes.push(index);
    }
    return indexes;
  }

  /** The texts between the bracket at `open` and its partner, split at each `separator`. */
  split(open: number, separator: string): string[] {
    const close = this.partner(open) ?? open;
    const ends = this.restOfLevel(open + 1).filter((index) => this.word(index) === separator);
    const starts = [open, ...ends];
    return close <= open + 1
      ? []
      : starts.map((start, part) => this.text(start + 1, (ends[part] ?? close) - 1));
  }
}
