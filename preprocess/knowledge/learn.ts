import type { Clarified } from "../../core/question.ts";
import { qualifiedName, type Schema } from "../../core/schema.ts";
import { type Entry, entrySchema, keyOf, namesOf, refusal } from "./entries.ts";

/** The entry that a reply amounts to. One that picked an entry gives that entry a synonym. */
export function entryFrom(clarified: Clarified, entries: Entry[], schema: Schema): Entry {
  const { about, term, reply } = clarified;
  const called = (name: string): Entry | undefined =>
    entries.find((entry) => namesOf(entry).some((label) => keyOf(label) === keyOf(name)));

  const known = called(term);
  if (known !== undefined) {
    return known;
  }
  const picked = about === "term" ? called(reply) : undefined;
  if (picked !== undefined) {
    return checked({ ...picked, synonyms: [...(picked.synonyms ?? []), term] });
  }
  if (about === "value") {
    const definition = `On its own, "${term}" means ${reply}`;
    return checked({ name: term, kind: "term", definition, value: valueIn(reply, schema) });
  }
  return checked({ name: term, kind: "term", definition: reply });
}

/** An option reads "value (table.column)". Any other reply may quote a value anywhere, so it is one. */
function valueIn(reply: string, { tables }: Schema): string {
  const place = tables
    .flatMap((table) => table.columns.map(({ name }) => ` (${qualifiedName(table)}.${name})`))
    .find((suffix) => reply.endsWith(suffix));
  return place === undefined ? reply : reply.slice(0, -place.length);
}

function checked(entry: Entry): Entry {
  const parsed = entrySchema.safeParse(entry);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw refusal({ entry }, `${issue?.path[0]?.toString()}: ${issue?.message}.`);
  }
  return parsed.data;
}
