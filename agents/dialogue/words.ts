import { stemmer } from "stemmer";
import { nameWords } from "../../core/name-words.ts";
import type { Schema, Table } from "../../core/schema.ts";
import { isFraming } from "../survey/phrases.ts";

const ENGLISH =
  /\b(?:the|of|what|which|who|how|show|list|find|give|count|tell|are|is|and|with|for|from|by|many|our|each|all|return|top)\b/gi;

const schemaStems = new WeakMap<Schema, Set<string>>();

/** The stems of a sentence's or a name's words, without those that only frame a request. */
export function stemsIn(text: string): string[] {
  return nameWords(text)
    .filter((word) => word.length > 1 && !isFraming(word))
    .map(stemmer);
}

/** The stems in the names of all tables and columns. */
export function stemsOfNames(schema: Schema): Set<string> {
  const stems =
    schemaStems.get(schema) ??
    new Set(
      schema.tables
        .flatMap((table) => [table, ...table.columns])
        .flatMap(({ name }) => nameWords(name).map(stemmer)),
    );
  schemaStems.set(schema, stems);
  return stems;
}

/** The tables whose whole names a text holds, in the singular or the plural. */
export function tablesNamed(text: string, { tables }: Schema): Table[] {
  const said = new Set(stemsIn(text));
  return tables.filter(({ name }) => {
    const stems = stemsIn(name);
    return stems.length > 0 ? stems.every((stem) => said.has(stem)) : namesPlural(text, name);
  });
}

/** A table may be called `order` or `show`, which in the singular is more likely a verb. */
function namesPlural(text: string, name: string): boolean {
  return nameWords(text).includes(`${name.toLowerCase()}s`);
}

/** A word such as "is" or "of" belongs to other languages too, so a longer sentence must have two. */
export function isEnglish(text: string): boolean {
  const letters = text.match(/\p{L}/gu)?.length ?? 0;
  const latin = text.match(/\p{sc=Latin}/gu)?.length ?? 0;
  const hits = text.match(ENGLISH)?.length ?? 0;
  return latin > letters / 2 && hits >= (nameWords(text).length > 8 ? 2 : 1);
}

export function areJoined(a: Table, b: Table): boolean {
  const refersTo = (from: Table, to: Table): boolean =>
    from.foreignKeys.some(
      ({ references }) => references.table.toLowerCase() === to.name.toLowerCase(),
    );
  return refersTo(a, b) || refersTo(b, a);
}
