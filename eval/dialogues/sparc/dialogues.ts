import { join } from "node:path";
import { z } from "zod";
import { usageError } from "../../../cli/errors.ts";
import { findDatabase } from "../../data/data-set.ts";
import { readJson } from "../../files.ts";
import type { DialogueSource } from "../find.ts";

const text = z.string().trim().min(1);

const fileSchema = z.array(
  z.object({
    database_id: text,
    interaction: z.array(z.object({ utterance: text, query: text })),
  }),
);

export interface Dialogue {
  /** Its position in the file, from 0. */
  index: number;
  database: string;
  file: string;
  turns: { question: string; gold: string }[];
}

export interface Dialogues {
  dialogues: Dialogue[];
  /** Questions whose database is absent. */
  skipped: number;
  absent: string[];
}

/** SParC shares Spider's databases, so a `spider` folder beside its own will do for them. */
export async function readDialogues({ folder, file: path }: DialogueSource): Promise<Dialogues> {
  const found: Dialogues = { dialogues: [], skipped: 0, absent: [] };
  for (const [index, entry] of (await readJson(path, fileSchema)).entries()) {
    const { database_id: database, interaction } = entry;
    const file =
      findDatabase(folder, database) ?? findDatabase(join(folder, "..", "spider"), database);
    const turns = interaction.map(({ utterance, query }) => ({ question: utterance, gold: query }));
    if (file === undefined) {
      found.skipped += turns.length;
      found.absent = [...new Set([...found.absent, database])];
    } else if (turns.length > 0) {
      found.dialogues.push({ index, database, file, turns });
    }
  }
  if (found.dialogues.length === 0) {
    throw usageError(
      `${folder} holds none of the dialogues' databases. Name Spider's folder, with --questions ${path}.`,
    );
  }
  return found;
}
