import { existsSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { note } from "../../cli/output/terminal.ts";
import type { Failure } from "../../core/errors.ts";
import { failureOf } from "../asking/ask-all.ts";
import { parseJson, readText, writeJson } from "../files.ts";
import { withProgress } from "../progress.ts";
import type { RunFolder } from "../run-folder.ts";

/** A dialogue as it went, or why it broke off. */
export type Played<Course> = { course: Course } | { failure: Failure };

interface Playing<Dialogue, Course> {
  folder: RunFolder;
  concurrency: number;
  /** Readies whatever the dialogues that are left need, and gives the way to play one. */
  prepare(pending: Dialogue[]): Promise<(dialogue: Dialogue) => Promise<Course>>;
}

/** Plays each dialogue that the folder does not hold whole. One that broke off starts again. */
export async function playAll<Dialogue extends { index: number }, Course>(
  dialogues: Dialogue[],
  { folder, concurrency, prepare }: Playing<Dialogue, Course>,
): Promise<(Dialogue & Played<Course>)[]> {
  const pathOf = ({ index }: Dialogue): string =>
    join(folder.path, "dialogues", `${String(index).padStart(5, "0")}.json`);
  const read = async (dialogue: Dialogue): Promise<Played<Course>> =>
    parseJson(await readText(pathOf(dialogue)), pathOf(dialogue)) as Played<Course>;

  const pending: Dialogue[] = [];
  for (const dialogue of dialogues) {
    if (!existsSync(pathOf(dialogue)) || "failure" in (await read(dialogue))) {
      pending.push(dialogue);
    }
  }
  if (pending.length < dialogues.length) {
    note(`Resuming: ${dialogues.length - pending.length} of ${dialogues.length} are played.`);
  }

  if (pending.length > 0) {
    const play = await prepare(pending);
    await withProgress("Played", pending.length, (advance) =>
      pLimit(concurrency).map(pending, async (dialogue) => {
        const played = await play(dialogue).then(
          (course) => ({ course }),
          (error: unknown) => ({ failure: failureOf(error) }),
        );
        await writeJson(pathOf(dialogue), played);
        advance();
      }),
    );
  }
  return pLimit(1).map(dialogues, async (dialogue) => ({ ...dialogue, ...(await read(dialogue)) }));
}
