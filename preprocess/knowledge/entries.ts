import { z } from "zod";
import { TabiyaError } from "../../core/errors.ts";
import { foldWords } from "../../core/fold.ts";
import { KNOWLEDGE_KINDS, type KnowledgeEntry } from "../../core/knowledge.ts";

export const MAX_ENTRIES = 2_000;

const MAX_NAME_LENGTH = 200;
const MAX_TEXT_LENGTH = 4_000;
const MAX_NAMES = 50;

/** An entry as it is stored and exported. */
export interface Entry extends KnowledgeEntry {
  /** A stored value that the entry quotes. Only those who may see the value get the entry. */
  value?: string;
}

/** An entry on its way in, with where it stood, for an error to name. */
export interface Draft {
  entry: Entry;
  line?: number;
}

const name = z
  .string()
  .trim()
  .max(MAX_NAME_LENGTH)
  .regex(/^[^\r\n]+$/, "Expected one line of text");

const text = z.string().trim().min(1).max(MAX_TEXT_LENGTH);

/** Its fields are in the order in which a file lists them. */
export const entrySchema = z.strictObject({
  name,
  kind: z.enum(KNOWLEDGE_KINDS).default("term"),
  synonyms: z.array(name).max(MAX_NAMES).optional(),
  definition: text,
  sql: text.optional().describe("A query, or an expression over the tables' columns."),
  uses: z.array(name).max(MAX_NAMES).optional().describe("The entries that it builds on."),
  value: text.optional().describe("A stored value that it quotes, and so must not reveal."),
}) satisfies z.ZodType<Entry>;

/** Equal for two spellings of one name. */
export function keyOf(name: string): string {
  return foldWords(name).join(" ");
}

/** Reads one entry of a file. `lineOf` gives the line of a field, or of the entry itself. */
export function draftOf(fields: unknown, lineOf: (field?: string) => number): Draft {
  const parsed = entrySchema.safeParse(fields);
  if (parsed.success) {
    return { entry: parsed.data, line: lineOf() };
  }
  const issue = parsed.error.issues[0] as z.core.$ZodIssue;
  const field = issue.code === "unrecognized_keys" ? issue.keys[0] : issue.path[0]?.toString();
  const named = z.object({ name }).safeParse(fields).data;
  const fault = issue.path.length > 0 ? `${field}: ${issue.message}.` : `${issue.message}.`;
  throw refusal({ entry: named, line: lineOf(field) }, fault);
}

/** Says where a knowledge base went wrong. One that came as a file has lines. */
export function refusal(
  { entry, line }: { entry?: Pick<Entry, "name">; line?: number },
  fault: string,
): TabiyaError {
  const subject = entry === undefined ? "" : `, entry "${entry.name}"`;
  return line === undefined
    ? new TabiyaError("invalid_request", `Entry "${entry?.name}": ${fault} Nothing was changed.`)
    : new TabiyaError("file_invalid", `Line ${line}${subject}: ${fault} Nothing was changed.`);
}

/** Refuses a base that is too large, or in which a name or synonym stands for two entries. */
export function checkNames(drafts: Draft[]): void {
  const beyond = drafts[MAX_ENTRIES];
  if (beyond !== undefined) {
    throw refusal(beyond, `A knowledge base holds at most ${MAX_ENTRIES} entries.`);
  }
  const owners = new Map<string, Draft>();
  for (const draft of drafts) {
    for (const label of namesOf(draft.entry)) {
      const owner = owners.get(keyOf(label)) ?? draft;
      if (owner !== draft) {
        const where = owner.line === undefined ? "" : ` on line ${owner.line}`;
        throw refusal(draft, `"${label}" already names the entry "${owner.entry.name}"${where}.`);
      }
      owners.set(keyOf(label), draft);
    }
  }
}

export function namesOf({ name, synonyms = [] }: Entry): string[] {
  return [name, ...synonyms];
}

/** The entries with this one in the place of its namesake, or else at the end. */
export function withEntry(entries: Entry[], entry: Entry): Entry[] {
  const at = entries.findIndex(({ name }) => keyOf(name) === keyOf(entry.name));
  return at < 0 ? [...entries, entry] : entries.with(at, entry);
}
