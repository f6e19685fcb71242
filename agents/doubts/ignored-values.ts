import type { Mention } from "../../core/briefing.ts";
import { nameWords } from "../../core/name-words.ts";
import type { Schema } from "../../core/schema.ts";
import type { Query } from "../../sql/tree.ts";
import { folded } from "../likeness.ts";
import { literalsIn, respells } from "../reviser/values.ts";

const MIN_LETTERS = 3;

/** The question's words that spell out a stored value of which the query makes no use. */
export function ignoredValues(query: Query, mentions: Mention[], schema: Schema): Mention[] {
  const literals = literalsIn(query);
  const isUsed = ({ text, matches }: Mention): boolean =>
    [text, ...matches.map(({ value }) => value)].some((spelling) =>
      literals.some((literal) => respells(literal, spelling)),
    );
  return mentions.filter(
    (mention) =>
      mention.matches[0]?.score === 1 &&
      folded(mention.text).length >= MIN_LETTERS &&
      !isUsed(mention) &&
      !isSchemaWord(mention.text, schema),
  );
}

/** "Students" asks for a table, even if some column holds the word. */
function isSchemaWord(text: string, { tables }: Schema): boolean {
  const singular = (word: string): string => word.replace(/(?:ies|y|e?s|e)$/, "");
  const words = nameWords(text).map(singular);
  return tables.some((table) =>
    [table, ...table.columns].some(({ name }) => {
      const own = nameWords(`${table.name} ${name}`).map(singular);
      return words.every((word) => own.includes(word));
    }),
  );
}
