import { quoteText } from "../sql/quote.ts";

/** Quoted names and comments are matched too, so that an apostrophe inside one opens no text. */
const QUOTED = /"[^"]*"?|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|'([^']*(?:''[^']*)*)'?/g;

const COMPARISON = /(?:=|<>|like|\bin\s*\(|'\s*,)\s*$/i;
const WRITE_WORD = /\b(?:insert|update|delete|create|alter|drop|truncate|replace\s+into)\b/i;

/** The texts in a statement, which need not parse. */
export function textLiterals(sql: string): string[] {
  return [...sql.matchAll(QUOTED)].flatMap(([, text]) => text?.replaceAll("''", "'") ?? []);
}

export function replaceLiterals(sql: string, replace: (text: string) => string): string {
  return sql.replace(QUOTED, (whole, text: string | undefined) =>
    text === undefined ? whole : quoteText(replace(text.replaceAll("''", "'"))),
  );
}

/** The texts that a statement tests something against. */
export function comparedLiterals(sql: string): string[] {
  return [...sql.matchAll(QUOTED)]
    .filter(({ index }) => COMPARISON.test(sql.slice(Math.max(0, index - 20), index)))
    .flatMap(([, text]) => text?.replaceAll("''", "'") ?? []);
}

/** True of a statement that looks like a write, whether or not it parses. */
export function looksLikeWrite(sql: string): boolean {
  return WRITE_WORD.test(sql.replace(QUOTED, " "));
}
