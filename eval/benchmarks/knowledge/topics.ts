import { turnsInPlay } from "../../../agents/dialogue/turns.ts";
import { note } from "../../../cli/output/terminal.ts";
import type { Turn } from "../../../core/question.ts";
import type { Schema } from "../../../core/schema.ts";
import { openDataSet } from "../../data/data-set.ts";
import { readText } from "../../files.ts";
import { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import { readSchema } from "../../scoring/query-names.ts";
import { share } from "./bench.ts";

const SCHEMA_SECONDS = 60;

interface Recorded {
  database_id: string;
  interaction: { utterance: string; query: string }[];
}

/**
 * A follow-up is any turn but a dialogue's first. An unrelated question is a dialogue's first, put
 * after the next dialogue on its database whose gold SQL shares no table with that question's.
 */
export async function measureTopics(
  file: string,
  folder: string,
  flags: { each?: true },
): Promise<void> {
  const recorded: Recorded[] = JSON.parse(await readText(file));
  const { tasks } = await openDataSet(folder);
  const sqlite = new PlainSqlite(SCHEMA_SECONDS);
  const kept: boolean[] = [];
  const dropped: boolean[] = [];

  for (const name of new Set(recorded.map(({ database_id }) => database_id))) {
    const path = tasks.find(({ database }) => database === name)?.file;
    if (path === undefined) {
      continue;
    }
    const schema = await readSchema(sqlite, path);
    const dialogues = recorded
      .filter(({ database_id }) => database_id === name)
      .map(({ interaction }) =>
        interaction.map(({ utterance, query }) => ({ question: utterance, sql: query })),
      );
    const judge = (
      cases: boolean[],
      text: string,
      history: Turn[],
      isRight: (turns: Turn[]) => boolean,
    ): void => {
      cases.push(isRight(turnsInPlay({ text, history }, schema)));
      if (flags.each && !cases.at(-1)) {
        note(`${cases === kept ? "dropped" : "kept"}: ${history.at(-1)?.question} → ${text}`);
      }
    };

    for (const [at, [opening, ...followUps]] of dialogues.entries()) {
      if (opening === undefined) {
        continue;
      }
      for (const [index, { question }] of followUps.entries()) {
        const history = [opening, ...followUps.slice(0, index)];
        judge(kept, question, history, (turns) => turns.at(-1) === history.at(-1));
      }
      const own = tablesRead([opening], schema);
      const unrelated = [...dialogues.slice(at + 1), ...dialogues.slice(0, at)].find(
        (other) => !tablesRead(other, schema).some((table) => own.includes(table)),
      );
      if (unrelated !== undefined) {
        judge(dropped, opening.question, unrelated, (turns) => turns.length === 0);
      }
    }
  }
  await sqlite.close();
  console.table({
    "a follow-up keeps its previous turn": share(kept),
    "an unrelated question starts clean": share(dropped),
  });
}

function tablesRead(turns: Turn[], { tables }: Schema): string[] {
  const read = turns.flatMap(
    ({ sql }) => sql.toLowerCase().match(/(?<=\b(?:from|join)\s+)\w+/g) ?? [],
  );
  return tables.map(({ name }) => name.toLowerCase()).filter((name) => read.includes(name));
}
