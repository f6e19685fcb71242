import { randomUUID } from "node:crypto";
import { chmod, copyFile } from "node:fs/promises";
import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { withWriteAheadLog } from "../../../cli/files/write-ahead-log.ts";
import { messageOf, TabiyaError } from "../../../core/errors.ts";
import type { PlainSqlite } from "../../scoring/plain-sqlite.ts";
import { stateOf } from "./database-state.ts";
import { gradedForm, resultsMatch } from "./matching.ts";
import type { SubTask, Task } from "./tasks.ts";

export interface Verdict {
  passed: boolean;
  /** Why the SQL did not run. */
  error?: string;
}

/**
 * Grades one task's submissions. No file is ever changed: each write goes to a new copy, so every
 * submission meets the same database, and only one that passes moves the task on to its copy.
 */
export class Referee {
  readonly #sqlite: PlainSqlite;
  readonly #scratch: string;
  #file: string;

  private constructor(reader: PlainSqlite, scratch: string, file: string) {
    this.#sqlite = reader;
    this.#scratch = scratch;
    this.#file = file;
  }

  /** Copies are made in `scratch`, which is the caller's to remove. */
  static async open(task: Task, reader: PlainSqlite, scratch: string): Promise<Referee> {
    const referee = new Referee(reader, scratch, task.file);
    referee.#file = await referee.#after(task.preparation).catch(refuseTask("preprocess_sql"));
    return referee;
  }

  /** The database as the task now stands. */
  get file(): string {
    return this.#file;
  }

  /** Throws if the gold is at fault. */
  grade(sql: string, subTask: SubTask): Promise<Verdict> {
    return subTask.category === "Query" ? this.#byRows(sql, subTask) : this.#byState(sql, subTask);
  }

  async #byRows(sql: string, { gold, ordered }: SubTask): Promise<Verdict> {
    const goldFile = await this.#after(gold.slice(0, -1)).catch(refuseTask("gold"));
    const wanted = await this.#sqlite.run(goldFile, gradedForm(gold.at(-1) ?? ""));
    if ("error" in wanted) {
      return refuseTask("gold")(wanted.error);
    }
    const found = await this.#sqlite.run(this.#file, gradedForm(sql));
    return "error" in found
      ? { passed: false, error: found.error }
      : { passed: resultsMatch(found.rows, wanted.rows, ordered) };
  }

  async #byState(sql: string, { gold }: SubTask): Promise<Verdict> {
    const wanted = await this.#after(gold)
      .then((file) => stateOf(this.#sqlite, file))
      .catch(refuseTask("gold"));
    if (wanted === (await stateOf(this.#sqlite, this.#file))) {
      return refuseTask("gold")("It changes nothing, so any query would pass");
    }
    try {
      const file = await this.#after([sql]);
      const passed = (await stateOf(this.#sqlite, file)) === wanted;
      this.#file = passed ? file : this.#file;
      return { passed };
    } catch (error) {
      return { passed: false, error: messageOf(error) };
    }
  }

  /** A file that holds the database as it would be after some statements. */
  async #after(statements: string[]): Promise<string> {
    if (statements.length === 0) {
      return this.#file;
    }
    const copy = join(this.#scratch, `${randomUUID()}.sqlite`);
    await copyFile(await withWriteAheadLog(this.#file), copy);
    await chmod(copy, 0o600);
    const database = new sqlite.Database(copy);
    try {
      // This build opens a file in WAL mode only when it has it to itself.
      database.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY");
      for (const statement of statements) {
        database.exec(statement);
      }
    } finally {
      database.close();
    }
    return copy;
  }
}

function refuseTask(part: string): (error: unknown) => never {
  return (error) => {
    throw new TabiyaError("file_invalid", `The task's ${part} cannot be used: ${messageOf(error)}`);
  };
}
