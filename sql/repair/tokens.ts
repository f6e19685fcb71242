export interface Token {
  text: string;
  start: number;
  end: number;
}

/** Replaces the text from `start` to `end`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const COMMENT = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/;
const QUOTED = /'(?:[^']|'')*'?|"(?:[^"]|"")*"?|`(?:[^`]|``)*`?|\$\$[\s\S]*?(?:\$\$|$)/;
const NUMBER = /\d+\.\d+/;
const WORD = /[\p{L}\p{M}\p{N}_$]+/u;
const TOKEN = new RegExp(
  `(${COMMENT.source})|${QUOTED.source}|${NUMBER.source}|${WORD.source}|::|\\S`,
  "gu",
);

/** Splits any text, in any dialect, leaving out comments. It is rough: what is made of it is parsed again. */
export function tokenize(sql: string): Token[] {
  return [...sql.matchAll(TOKEN)]
    .filter(([, comment]) => comment === undefined)
    .map(({ 0: text, index }) => ({ text, start: index, end: index + text.length }));
}

/** For each bracket, the index of the one that pairs with it. */
export function pairBrackets(tokens: Token[]): Map<number, number> {
  const pairs = new Map<number, number>();
  const unclosed: number[] = [];
  for (const [index, { text }] of tokens.entries()) {
    const open = text === ")" ? unclosed.pop() : undefined;
    if (open !== undefined) {
      pairs.set(open, index).set(index, open);
    } else if (text === "(") {
      unclosed.push(index);
    }
  }
  return pairs;
}

/** A name or a string without its quotes. */
export function unquoted(text: string): string {
  const quote = text.charAt(0);
  return `'"\``.includes(quote) ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** The edits must not overlap. */
export function applyEdits(sql: string, edits: Edit[]): string {
  return edits
    .toSorted((a, b) => b.start - a.start)
    .reduce(
      (edited, { start, end, text }) => edited.slice(0, start) + text + edited.slice(end),
      sql,
    );
}
