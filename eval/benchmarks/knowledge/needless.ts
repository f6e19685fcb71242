import { fenced } from "../../../agents/prompt-text.ts";
import { importFiles } from "../../../cli/files/import-files.ts";
import { note } from "../../../cli/output/terminal.ts";
import type { Answer } from "../../../core/answer.ts";
import { openDataSet, selectTasks } from "../../data/data-set.ts";
import { readText } from "../../files.ts";
import { ask, share, startBench } from "./bench.ts";

interface Flags {
  questions?: string;
  sample?: number;
  each?: true;
}

/**
 * Counts every clarification that `auto` asks on Spider's questions as needless. Its candidates are the
 * recorded runs' predictions in turn or, with none given, the gold SQL.
 */
export async function measureNeedless(
  folder: string,
  files: string[],
  flags: Flags,
): Promise<void> {
  const dataSet = await openDataSet(folder, flags.questions);
  const tasks = selectTasks(dataSet.tasks, { sample: flags.sample, seed: 0 });
  const runs = await Promise.all(files.map(async (file) => (await readText(file)).split("\n")));

  const { api, standIn } = await startBench();
  const loaded = new Set<string>();
  const answers: Answer[] = [];
  for (const { database, file, question, index, gold } of tasks) {
    if (!loaded.has(database)) {
      loaded.add(database);
      await importFiles(api, database, [file], {});
    }
    let calls = 0;
    standIn.say(() => fenced(runs[calls++ % runs.length]?.[index] ?? gold));
    const answer = await ask(api, database, { question, preset: "auto", maxRows: 1 });
    answers.push({ ...answer, rows: [] });
    if (flags.each && answer.clarification !== undefined) {
      note(`${question}\n  ${answer.message?.replaceAll("\n", " ")}`);
    }
  }

  const asked = (about: string): boolean[] =>
    answers.map(({ clarification }) => clarification?.about === about);
  note(
    `Questions with more than one call: ${answers.filter(({ usage }) => usage.modelCalls > 1).length}.`,
  );
  console.table({
    asked: share(answers.map(({ clarification }) => clarification !== undefined)),
    "about a term": share(asked("term")),
    "about a value": share(asked("value")),
    "about a reading": share(asked("reading")),
  });
}
