import { TabiyaError } from "../../core/errors.ts";
import type { Run } from "./run.ts";

/** Once its model calls are stopped, a step has this long to hand in what it has. */
const GRACE_MS = 200;

export function deadlinePassed({ request }: Run): TabiyaError {
  const message = `It reached its limit of deadlineMs: ${request.deadlineMs}.`;
  return new TabiyaError("run_budget_spent", message);
}

/** Ends a run's work at its deadline, or when it is stopped from outside. */
export class Deadline implements Disposable {
  /** Aborts at the deadline itself. */
  readonly signal: AbortSignal;
  readonly #over = Promise.withResolvers<never>();
  readonly #timers: ReturnType<typeof setTimeout>[] = [];

  constructor(run: Run, stopped: AbortSignal) {
    const { deadline } = run;
    const passed = new AbortController();
    this.signal = AbortSignal.any([stopped, passed.signal]);
    stopped.addEventListener("abort", () => this.#over.reject(stopped.reason));
    // It may pass while nothing is being raced.
    this.#over.promise.catch(() => {});

    if (deadline !== undefined) {
      const spent = deadlinePassed(run);
      const left = Math.max(0, deadline - Date.now());
      this.#timers.push(
        setTimeout(() => passed.abort(spent), left),
        setTimeout(() => this.#over.reject(spent), left + GRACE_MS),
      );
    }
  }

  /** Gives up on work that cannot be aborted, such as a query. */
  race<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.#over.promise]);
  }

  [Symbol.dispose](): void {
    for (const timer of this.#timers) {
      clearTimeout(timer);
    }
  }
}
