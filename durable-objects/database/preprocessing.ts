import type { DatabaseSummary } from "../../core/database.ts";
import { oneAtATime } from "../one-at-a-time.ts";
import type { Job } from "./job.ts";

type Summary = Pick<DatabaseSummary, "status" | "progress" | "warnings">;

/** Runs a database's background jobs one after another, in the order given. */
export class Preprocessing {
  readonly #jobs: [name: string, job: Job][];
  readonly #turn = oneAtATime(() => this.#current()?.advance() ?? Promise.resolve());

  constructor(jobs: Record<string, Job>) {
    this.#jobs = Object.entries(jobs);
  }

  get isBusy(): boolean {
    return this.#current() !== undefined;
  }

  begin(tables: Set<string>): void {
    for (const [, job] of this.#jobs) {
      job.begin(tables);
    }
  }

  /** Does one turn of the first unfinished job. Calls made meanwhile share that turn. */
  advance(): Promise<void> {
    return this.#turn();
  }

  /** Advances until every job has ended, or for `ms`. A turn that is under way then goes on. */
  async advanceFor(ms: number): Promise<void> {
    let timeIsUp = false;
    const deadline = scheduler.wait(ms).then(() => {
      timeIsUp = true;
    });
    // Counted as well as timed, since clocks stand still while turns only compute.
    for (let turns = 0; this.isBusy && !timeIsUp && turns < 4 * this.#jobs.length; turns++) {
      await Promise.race([this.advance(), deadline]);
    }
  }

  summary(): Summary {
    const states = this.#jobs.map(([job, work]) => ({ job, ...work.progress() }));
    const any = (status: Summary["status"]): boolean => states.some((s) => s.status === status);
    return {
      status: (["indexing", "failed"] as const).find(any) ?? "ready",
      progress: states.map(({ job, status, done, total }) => ({ job, status, done, total })),
      warnings: states.flatMap(({ warnings }) => warnings),
    };
  }

  async erase(): Promise<void> {
    await Promise.all(this.#jobs.map(([, job]) => job.erase()));
  }

  #current(): Job | undefined {
    return this.#jobs.find(([, job]) => job.progress().status === "indexing")?.[1];
  }
}
