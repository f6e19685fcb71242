import { z } from "zod";
import type { Description } from "../../core/database.ts";
import { messageOf, TabiyaError } from "../../core/errors.ts";
import { type Draft, draftOf, type Entry, refusal } from "./entries.ts";

const id = z.union([z.number(), z.string()]).transform(String);

const lineSchema = z.object({
  id: id.nullish(),
  knowledge: z.string(),
  description: z.string().nullish(),
  definition: z.string().nullish(),
  type: z.string().nullish(),
  children_knowledge: z.union([z.array(id), id.transform((one) => [one])]).nullish(),
});

type Line = z.infer<typeof lineSchema> & { line: number };

/** Reads BIRD-Interact's `<db>_kb.jsonl`. */
export function readBirdKnowledge(text: string): Entry[] {
  return readBirdDrafts(text).map(({ entry }) => entry);
}

/** A link is an id, so one that leads nowhere has no name to report, and is left out. */
export function readBirdDrafts(text: string): Draft[] {
  const lines = text
    .split("\n")
    .flatMap((json, index) => (json.trim() === "" ? [] : [readLine(json.trim(), index + 1)]));
  if (lines.length === 0) {
    throw refusal({ line: 1 }, "The file is empty.");
  }
  const names = new Map(lines.map(({ id, knowledge }) => [id, knowledge]));

  return lines.map(({ knowledge, description, definition, type, children_knowledge, line }) => {
    const uses = (children_knowledge ?? []).flatMap((child) => names.get(child) ?? []);
    const fields = {
      name: knowledge,
      kind: type === "calculation_knowledge" ? "formula" : "term",
      definition: [...new Set([description, definition])].filter(Boolean).join("\n"),
      ...(uses.length > 0 && { uses }),
    };
    return draftOf(fields, () => line);
  });
}

function readLine(json: string, line: number): Line {
  try {
    return { ...lineSchema.parse(JSON.parse(json)), line };
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const fault = issue ? [...issue.path, issue.message].join(": ") : messageOf(error);
    throw refusal({ line }, `${fault}.`);
  }
}

const meaningsSchema = z.record(
  z.string().regex(/^[^|]*\|[^|]+\|.+$/),
  z.union([
    z.string(),
    z.object({ column_meaning: z.string(), fields_meaning: z.unknown().optional() }),
  ]),
);

/** Reads BIRD-Interact's `<db>_column_meaning_base.json`. A JSON column's fields are listed by path. */
export function readColumnMeanings(text: string): Description[] {
  return Object.entries(parseMeanings(text)).map(([key, meaning]) => {
    const [, table = "", ...column] = key.split("|");
    const parts =
      typeof meaning === "string"
        ? [meaning]
        : [meaning.column_meaning, ...fieldMeanings(meaning.fields_meaning, [])];
    return { table, column: column.join("|"), description: parts.join(" ") };
  });
}

function parseMeanings(text: string): z.infer<typeof meaningsSchema> {
  try {
    return meaningsSchema.parse(JSON.parse(text.trim()));
  } catch (error) {
    const fault =
      error instanceof z.ZodError ? `See "${error.issues[0]?.path.join(".")}"` : messageOf(error);
    const message = `Expected a JSON object from "database|table|column" to its meaning. ${fault}.`;
    throw new TabiyaError("file_invalid", message);
  }
}

function fieldMeanings(fields: unknown, path: string[]): string[] {
  if (typeof fields === "string") {
    return [`${path.join(".")}: ${fields}`];
  }
  const inner = typeof fields === "object" && fields !== null ? Object.entries(fields) : [];
  return inner.flatMap(([name, meaning]) => fieldMeanings(meaning, [...path, name]));
}
