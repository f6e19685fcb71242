import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { DataSet, Task } from "../../data/data-set.ts";
import { type Predictions, readPredictions } from "../../data/predictions.ts";
import { birdMatch } from "../../scoring/bird.ts";
import { PlainSqlite, type Rows } from "../../scoring/plain-sqlite.ts";
import type { Tally } from "./tally.ts";

const TIMEOUT_SECONDS = 60;

export async function readRuns(folder: string, data: DataSet): Promise<Map<string, Predictions>> {
  const runs = new Map<string, Predictions>();
  for (const name of readdirSync(folder)) {
    runs.set(name, await readPredictions(join(folder, name), data, data.tasks));
  }
  return runs;
}

/** Compares results as sets of rows, in plain SQLite. */
export class Judge {
  readonly #sqlite = new PlainSqlite(TIMEOUT_SECONDS);
  readonly #gold = new Map<Task, Rows>();

  /** The tasks whose gold result is not empty, a lone 0 or a lone NULL: wrong SQL gives those too. */
  async admit(tasks: Task[]): Promise<Task[]> {
    const trivial = await this.#rows(tasks[0], "VALUES (0), (NULL)");
    for (const task of tasks) {
      const rows = (await this.#rows(task, task.gold)) ?? [];
      const isTrivial = trivial?.some((row) => birdMatch([row], rows));
      if (rows.length > 0 && !isTrivial) {
        this.#gold.set(task, rows);
      }
    }
    return [...this.#gold.keys()];
  }

  async isRight(task: Task, sql: string | undefined): Promise<boolean> {
    const rows = sql === undefined ? undefined : await this.#rows(task, sql);
    return rows !== undefined && birdMatch(rows, this.#gold.get(task) ?? []);
  }

  /** Counts what became of one prediction, and says whether it ended right. */
  async compare(
    task: Task,
    [before, after]: (string | undefined)[],
    tally: Tally,
    run: string,
  ): Promise<boolean> {
    const wasRight = await this.isRight(task, before);
    const isRight = after === before ? wasRight : await this.isRight(task, after);
    tally.add(run, "questions");
    if (wasRight) {
      tally.add(run, "right before");
    }
    if (isRight !== wasRight) {
      tally.add(run, isRight ? "fixed" : "broken", `${before} | ${after}`);
    }
    return isRight;
  }

  close(): Promise<void> {
    return this.#sqlite.close();
  }

  async #rows(task: Task | undefined, sql: string): Promise<Rows | undefined> {
    const execution = task && (await this.#sqlite.run(task.file, sql));
    return execution && "rows" in execution ? execution.rows : undefined;
  }
}
