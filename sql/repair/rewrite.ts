import type { Repair } from "../../core/answer.ts";
import type { Schema } from "../../core/schema.ts";
import { mendQuotedWords } from "../guard/quoted-words.ts";
import { foldCase } from "../names.ts";
import { parseQuery } from "../parse.ts";
import { printQuery } from "../print.ts";
import { quoteText } from "../quote.ts";
import type { Mended } from "./mended.ts";
import { unlessRefused } from "./structure.ts";
import { applyEdits, type Edit, type Token, tokenize, unquoted } from "./tokens.ts";

/**
 * The text of a mended tree. The repairs are made in `sql`, to keep its layout and comments, if that
 * gives the very same tree. Otherwise the tree is printed.
 */
export function rewrite(sql: string, { query, repairs }: Mended, schema: Schema): string {
  const { dialect } = schema;
  const printed = printQuery(query, dialect);
  const edited = repairs.reduce((text, repair) => applyEdits(text, editsFor(repair, text)), sql);
  const reread = unlessRefused(() => mendQuotedWords(parseQuery(edited, dialect), schema));
  return reread && printQuery(reread, dialect) === printed ? edited : printed;
}

function editsFor({ kind, from, to }: Repair, sql: string): Edit[] {
  const tokens = tokenize(sql);
  if (kind === "value") {
    return tokens
      .filter(({ text }) => /^['"]/.test(text) && unquoted(text) === from)
      .map((token) => ({ ...token, text: quoteText(to) }));
  }
  const wanted = kind === "dialect" ? [] : tokenize(from).map(nameOf);
  return tokens.flatMap(({ start }, index) => {
    const found = tokens.slice(index, index + wanted.length);
    const end = found.at(-1)?.end;
    const isQualified = kind === "column" && tokens[index - 1]?.text === ".";
    const matches = !isQualified && wanted.every((name, at) => name === nameOf(found[at]));
    return end !== undefined && matches ? [{ start, end, text: to }] : [];
  });
}

function nameOf(token: Token | undefined): string | undefined {
  return token === undefined || token.text.startsWith("'")
    ? undefined
    : foldCase(unquoted(token.text));
}
