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
  return [...said, ...asked].some((text) => folded(text).includes(folded(term)));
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
