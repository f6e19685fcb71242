import { fenced } from "../../../agents/prompt-text.ts";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import { onExit } from "../../../cli/cleanup.ts";
import { importFiles } from "../../../cli/files/import-files.ts";
import { openWorkspace } from "../../../cli/workspace.ts";
import type { RunConfig } from "../../asking/config.ts";
import { withProgress } from "../../progress.ts";
import { captureAll, type Lesson, type Prompts, startRecorder } from "./capture.ts";

const OFF = { enabled: false };

/** Costs the Worker next to nothing, and gives no step a reason to ask again. */
const ANY_ANSWER = fenced("SELECT 1");

/** The steps that would call a model before the generator are off, so it sees the whole schema. */
const PRESETS = {
  direct: { preset: "direct" },
  fast: { preset: "fast" },
  "mac-sql": { preset: "mac-sql", options: { selector: OFF } },
  chess: {
    preset: "chess-ir-ss-cg",
    options: { extract_keywords: OFF, filter_column: OFF, select_tables: OFF, select_columns: OFF },
  },
} satisfies Record<string, RunConfig>;

export type OwnSystem = keyof typeof PRESETS;

/** These show the stored values that a question names. */
const TAILORED: OwnSystem[] = ["fast", "chess"];

export interface PresetPrompts {
  generation(system: OwnSystem, lessons: Lesson[]): Promise<Prompts>;
  /** What follows each lesson's wrong SQL, unless that ran and found rows. */
  revision(system: OwnSystem, lessons: Lesson[]): Promise<Prompts>;
}

/** Records what the real Worker sends. Its databases stay in the folder `data` for the next run. */
export async function presetPrompts(data: string, all: Lesson[]): Promise<PresetPrompts> {
  const recorder = await startRecorder();
  onExit(() => recorder.close());
  const model = { TABIYA_MODEL_URL: recorder.url, TABIYA_MODEL: "recorder" };
  const workspace = await openWorkspace(
    { data },
    { route: async (settings) => ({ ...settings, ...model }) },
  );
  const api = workspace.tenant();
  await importMissing(api, all);

  function ask(system: OwnSystem, { database, question }: Lesson): Promise<unknown> {
    const request = { ...PRESETS[system], question, cache: false, clarify: false, maxRows: 10 };
    return api.json("POST", `${databasePath(database)}/ask`, jsonPayload(request));
  }

  return {
    generation: (system, lessons) =>
      captureAll(system, lessons, TAILORED.includes(system), (lesson) =>
        recorder.record([ANY_ANSWER], () => ask(system, lesson)),
      ),
    revision: (system, lessons) =>
      captureAll(`${system}'s revision`, lessons, true, (lesson) =>
        recorder.record([fenced(lesson.wrong ?? ""), ANY_ANSWER], () => ask(system, lesson)),
      ),
  };
}

async function importMissing(api: Api, lessons: Lesson[]): Promise<void> {
  const files = new Map(lessons.map(({ database, file }) => [database, file]));
  const listed = await api.json<{ databases: { name: string }[] }>("GET", "/v1/databases");
  for (const { name } of listed.databases) {
    files.delete(name);
  }
  await withProgress("Imported", files.size, async (advance) => {
    for (const [database, file] of files) {
      await importFiles(api, database, [file], {});
      advance();
    }
  });
}
