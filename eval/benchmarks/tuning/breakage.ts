import type { Schema } from "../../../core/schema.ts";
import { type Token, tokensOf } from "../../../sql/sqlite/tokens.ts";
import { digest } from "../../files.ts";
import { respelt } from "./gold.ts";

/** Wrong spellings for one token. */
type Rule = (token: Token, schema: Schema, tokens: Token[]) => string[];

const ALIAS = /^T\d$/;

const otherAlias: Rule = (token, _, tokens) =>
  ALIAS.test(token.text) && tokens[tokens.indexOf(token) + 1]?.name === "DOT"
    ? tokens.map(({ text }) => text).filter((text) => ALIAS.test(text))
    : [];

const otherColumn: Rule = ({ text }, { tables }) => {
  const own = tables.filter(({ columns }) => columns.some(({ name }) => name === text));
  const others = own.length === 0 ? [] : tables.filter((table) => !own.includes(table));
  return others.flatMap(({ columns }) => columns.map(({ name }) => name));
};

const inventedColumn: Rule = ({ text }, { tables }) =>
  tables
    .filter(({ columns }) => columns.some(({ name }) => name === text))
    .flatMap(({ name }) => [`${name}_${text}`, text.replace(/^[^_]+_/, "")]);

const otherTable: Rule = ({ text }, { tables }) => {
  const names = tables.map(({ name }) => name);
  return names.includes(text) ? names : [];
};

const otherCase: Rule = ({ name, text }) => (name === "STRING" ? [text.toLowerCase()] : []);

const RULES = [otherAlias, otherColumn, inventedColumn, otherTable, otherCase];

/** The query with one of the slips that a small model makes. The same seed gives the same slip. */
export function broken(sql: string, schema: Schema, seed: number): string | undefined {
  const pick = <Item>(items: Item[]): Item | undefined =>
    items[Number.parseInt(digest([seed, items.length]).slice(0, 8), 16) % items.length];

  const tokens = tokensOf(sql);
  const byRule = RULES.map((rule) =>
    tokens.flatMap((token) =>
      rule(token, schema, tokens)
        .filter((text) => text !== token.text)
        .map((text) => ({ token, text })),
    ),
  );
  const slip = pick(pick(byRule.filter((slips) => slips.length > 0)) ?? []);
  return slip && respelt(tokens, (token) => (token === slip.token ? slip.text : token.text));
}
