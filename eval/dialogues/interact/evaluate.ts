import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { temporaryFolder } from "../../../cli/temporary-folder.ts";
import { NO_USAGE } from "../../../core/model.ts";
import { startRun } from "../../asking/run.ts";
import { selectTasks } from "../../data/data-set.ts";
import { FORMAT } from "../../run-folder.ts";
import { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import type { DialogueEvaluation, DialogueReport } from "../evaluation.ts";
import { playAll } from "../records.ts";
import { Hosting } from "./hosting.ts";
import { type ModeName, modeName, openMode, rewardTenths } from "./modes.ts";
import { type Course, playTask } from "./play.ts";
import { Referee } from "./referee.ts";
import { simulateUser, simulatorModels, simulatorName } from "./simulator.ts";
import { type InteractSummary, summarize } from "./summary.ts";
import type { Task, Tasks } from "./tasks.ts";

const NOT_PLAYED: Course = { subTasks: [], rounds: [], usage: NO_USAGE };

export interface InteractReport extends DialogueReport, InteractSummary {
  benchmark: "bird-interact";
  mode: ModeName;
  /** How many of the skipped tasks have no gold SQL. The rest have no database. */
  withoutGold: number;
  /** Sub-tasks that are graded by the database's state, in place of the benchmark's own tests. */
  gradedByState: number;
  tasks: (Course & { index: number; id: string; reward: number })[];
}

export async function evaluateInteract(
  { selection, plan, folder, timeoutSeconds }: DialogueEvaluation,
  data: Tasks,
  patience: number,
): Promise<InteractReport> {
  const { config, concurrency } = plan;
  const given = { questions: data.digest, patience, simulator: simulatorName() };
  const { api, setup, settings } = await startRun(plan, folder, given);
  const hosting = new Hosting(api, config);
  const models = simulatorModels(settings);
  const sqlite = new PlainSqlite(timeoutSeconds);
  const copies = temporaryFolder();

  async function play(task: Task): Promise<Course> {
    const scratch = await mkdtemp(join(copies, "task-"));
    try {
      const referee = await Referee.open(task, sqlite, scratch);
      return await hosting.lend(task, referee.file, (system, schema) =>
        playTask(task, {
          system,
          referee,
          user: (question, subTask) => simulateUser(models, question, subTask, schema),
          mode: openMode(config, task, patience),
        }),
      );
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  const played = await playAll(selectTasks(data.tasks, selection), {
    folder,
    concurrency,
    prepare: async () => play,
  }).finally(() => sqlite.close());

  const mode = modeName(config);
  const tasks = played.map((task) => {
    const course = "course" in task ? task.course : NOT_PLAYED;
    const reward = rewardTenths(mode, course.subTasks) / 10;
    return { index: task.index, id: task.id, reward, ...course };
  });
  const summary = summarize(mode, tasks);
  const subTasks = played.flatMap((task) => task.subTasks);
  return {
    format: FORMAT,
    benchmark: "bird-interact",
    mode,
    ...summary.success.first,
    ...summary,
    gradedByState: subTasks.filter(({ category }) => category === "Management").length,
    skipped: data.withoutGold + data.withoutDatabase,
    withoutGold: data.withoutGold,
    absentDatabases: data.absent,
    broken: played.flatMap((one) =>
      "failure" in one ? [{ index: one.index, failure: one.failure }] : [],
    ),
    setup,
    folder: folder.path,
    tasks,
  };
}
