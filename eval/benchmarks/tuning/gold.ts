import type { Schema } from "../../../core/schema.ts";
import { foldCase } from "../../../sql/names.ts";
import { quoteText } from "../../../sql/quote.ts";
import { type Token, tokensOf } from "../../../sql/sqlite/tokens.ts";
import { joinOperators } from "../../scoring/spider.ts";

const TIGHT_BEFORE = new Set(["COMMA", "DOT", "RP"]);
const TIGHT_AFTER = new Set(["DOT", "LP"]);

/** Gold SQL with even spacing, strings in single quotes, and names spelt as the schema spells them. */
export function tidyGold(gold: string, schema: Schema): string {
  const tokens = tokensOf(joinOperators(gold)).filter(({ name }) => name !== "SEMI");
  const words = new Set(tokens.map(({ text }) => foldCase(text)));
  const read = schema.tables.filter(({ name }) => words.has(foldCase(name)));
  const tables = spellings(read);
  const columns = spellings(read.flatMap((table) => table.columns));

  return respelt(tokens, ({ text }, index) => {
    const key = foldCase(text);
    if (text.startsWith('"') && !columns.has(key.slice(1, -1))) {
      return quoteText(text.slice(1, -1));
    }
    if (/^t\d$/.test(key)) {
      return text.toUpperCase();
    }
    const next = tokens[index + 1]?.name;
    const isTable = ["FROM", "JOIN"].includes(tokens[index - 1]?.name ?? "") || next === "DOT";
    return (next === "LP" ? undefined : (isTable ? tables : columns).get(key)) ?? text;
  });
}

/** Writes tokens out again, each as `spell` has it. */
export function respelt(tokens: Token[], spell: (token: Token, index: number) => string): string {
  const pieces = tokens.map((token, index) => {
    const last = tokens[index - 1];
    const isTight =
      last === undefined ||
      last.offset + last.text.length === token.offset ||
      TIGHT_AFTER.has(last.name) ||
      TIGHT_BEFORE.has(token.name);
    return (isTight ? "" : " ") + spell(token, index);
  });
  return pieces.join("");
}

function spellings(named: { name: string }[]): Map<string, string> {
  return new Map(named.map(({ name }) => [foldCase(name), name]));
}
