import type { KnowledgeEntry } from "../../core/knowledge.ts";
import type { Clarification, Question } from "../../core/question.ts";
import { qualifiedName, type Table } from "../../core/schema.ts";
import { folded } from "../likeness.ts";

export const MAX_OPTIONS = 5;

/** Something that the asker could settle. */
export interface Ambiguity extends Clarification {
  /** What the answer says in its place, when the asker cannot be asked. */
  assumption: string;
}

/** True when the asker has explained these words: in a reply, in a hint, or by going on from them. */
export function isSettled(term: string, question: Question): boolean {
  const { clarified = [], evidence = "", history } = question;
  const said = [evidence, ...history.map((turn) => turn.question)];
  const asked = clarified.flatMap(({ term, reply }) => [term, reply]);
  return [...said, ...asked].some((text) => holdsWords(text, term));
}

/** True when an entry goes by these words, as one that was learnt from a reply does. */
export function isDefined(term: string, entries: KnowledgeEntry[]): boolean {
  return entries.some(({ name, synonyms = [] }) =>
    [name, ...synonyms].some((label) => holdsWords(label, term)),
  );
}

/** "Goldsmith" does not hold "Smith", nor "inactive" "active". Scripts without spaces have no such edges. */
function holdsWords(text: string, words: string): boolean {
  const spaced = (some: string): string =>
    some
      .split(/[^\p{L}\p{M}\p{N}]+/u)
      .map(folded)
      .join(" ")
      .trim();
  const letter = String.raw`[\p{Ll}\p{Lu}]`;
  return new RegExp(`(?<!${letter})${spaced(words)}(?:e?s)?(?!${letter})`, "u").test(spaced(text));
}

export function columnLabel(table: Table, column: { name: string }): string {
  return `${qualifiedName(table)}.${column.name}`;
}

export function isKey(table: Table, { name }: { name: string }): boolean {
  return (
    table.primaryKey.includes(name) ||
    table.foreignKeys.some(({ columns }) => columns.includes(name)) ||
    /(?:^|[_ ])(?:id|ID|code|key)$|[a-z](?:Id|ID)$/.test(name)
  );
}
