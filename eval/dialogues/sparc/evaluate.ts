import pLimit from "p-limit";
import { TabiyaError } from "../../../core/errors.ts";
import { uploadAll } from "../../asking/ask-all.ts";
import { startRun } from "../../asking/run.ts";
import { selectTasks } from "../../data/data-set.ts";
import { digest } from "../../files.ts";
import { FORMAT } from "../../run-folder.ts";
import type { Outcome } from "../../score.ts";
import { scoreExecution } from "../../scoring/execution.ts";
import { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import { ask } from "../ask.ts";
import type { DialogueEvaluation, DialogueReport } from "../evaluation.ts";
import { type Played, playAll } from "../records.ts";
import { type Dialogue, readDialogues } from "./dialogues.ts";
import { type History, playDialogue, type Replies, type Reply } from "./play.ts";
import {
  type Accuracies,
  accuraciesOf,
  type HistoryGain,
  historyGain,
  type Verdicts,
} from "./summary.ts";

type Way = keyof Replies;

type ScoredTurn = Dialogue["turns"][number] & {
  [way in Way]?: { sql: string | null; outcome: Outcome };
};

export interface SparcReport extends DialogueReport {
  benchmark: "sparc";
  withHistory?: Accuracies;
  withoutHistory?: Accuracies;
  historyGain?: HistoryGain;
  dialogues: { index: number; database: string; turns: ScoredTurn[] }[];
}

export async function evaluateSparc(
  { source, selection, plan, folder, timeoutSeconds }: DialogueEvaluation,
  history: History,
): Promise<SparcReport> {
  const { dialogues: all, skipped, absent } = await readDialogues(source);
  const questions = digest(all.map(({ index, turns }) => [index, turns.map((t) => t.question)]));
  const { api, setup } = await startRun(plan, folder, { questions, history });

  const played = await playAll(selectTasks(all, selection), {
    folder,
    concurrency: plan.concurrency,
    async prepare(pending) {
      const uploads = await uploadAll(api, pending);
      return async (dialogue) => {
        const upload = uploads.get(dialogue.file) ?? dialogue.database;
        if (typeof upload !== "string") {
          throw new TabiyaError(upload.code, upload.message);
        }
        return playDialogue(dialogue, history, (message) => ask(api, upload, plan.config, message));
      };
    },
  });

  const ways: Way[] = history === "both" ? ["with", "without"] : [history];
  const sqlite = new PlainSqlite(timeoutSeconds);
  const dialogues = await pLimit(1)
    .map(played, (dialogue) => score(sqlite, dialogue, ways))
    .finally(() => sqlite.close());

  const verdicts = (way: Way): Verdicts =>
    dialogues.map(({ turns }) => turns.map((turn) => turn[way]?.outcome === "correct"));
  const accuracies = (way: Way): Accuracies | undefined =>
    ways.includes(way) ? accuraciesOf(verdicts(way)) : undefined;
  return {
    format: FORMAT,
    benchmark: "sparc",
    ...accuraciesOf(verdicts(history === "without" ? "without" : "with")).questions,
    withHistory: accuracies("with"),
    withoutHistory: accuracies("without"),
    historyGain:
      history === "both" ? historyGain(verdicts("without"), verdicts("with")) : undefined,
    skipped,
    absentDatabases: absent,
    broken: played.flatMap((one) =>
      "failure" in one ? [{ index: one.index, failure: one.failure }] : [],
    ),
    setup,
    folder: folder.path,
    dialogues,
  };
}

async function score(
  sqlite: PlainSqlite,
  dialogue: Dialogue & Played<Replies>,
  ways: Way[],
): Promise<SparcReport["dialogues"][number]> {
  const { index, database, file } = dialogue;
  const replies = "course" in dialogue ? dialogue.course : {};

  async function outcomeOf(turn: ScoredTurn, reply: Reply | undefined): Promise<Outcome> {
    if (reply === undefined) {
      return "error";
    }
    if (reply.sql === null) {
      return "unanswered";
    }
    if (reply.status !== "answered") {
      return "invalid";
    }
    const task = { index, database, file, ...turn };
    return (await scoreExecution(sqlite, "spider", task, reply.sql)).outcome;
  }

  const turns: ScoredTurn[] = structuredClone(dialogue.turns);
  for (const [at, turn] of turns.entries()) {
    for (const way of ways) {
      const reply = replies[way]?.[at];
      turn[way] = { sql: reply?.sql ?? null, outcome: await outcomeOf(turn, reply) };
    }
  }
  return { index, database, turns };
}
