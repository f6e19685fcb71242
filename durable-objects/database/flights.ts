import type { Memo } from "./sql-cache.ts";

/** Nobody waits longer than this for another's run, which may have crashed. */
const MAX_FLIGHT_MS = 120_000;

interface Flight {
  run: string;
  until: number;
  landing: PromiseWithResolvers<Memo | undefined>;
}

/** The questions being answered now, so that an identical one can wait instead of calling the model. */
export class Flights {
  readonly #flights = new Map<string, Flight>();

  /** Gives `run` the question, unless another has it. */
  take(key: string, run: string): boolean {
    this.#forgetOverdue();
    if (!this.#flights.has(key)) {
      const landing = Promise.withResolvers<Memo | undefined>();
      this.#flights.set(key, { run, until: Date.now() + MAX_FLIGHT_MS, landing });
    }
    return this.#flights.get(key)?.run === run;
  }

  /** What the run that has the question comes to. */
  async wait(key: string): Promise<Memo | undefined> {
    const flight = this.#flights.get(key);
    if (flight === undefined) {
      return undefined;
    }
    const timer = setTimeout(() => flight.landing.resolve(undefined), flight.until - Date.now());
    return flight.landing.promise.finally(() => clearTimeout(timer));
  }

  /** With no memo, those who waited go on by themselves. */
  land(key: string, run: string, memo: Memo | undefined): void {
    const flight = this.#flights.get(key);
    if (flight?.run === run) {
      this.#flights.delete(key);
      flight.landing.resolve(memo);
    }
  }

  abandon(run: string): void {
    for (const key of this.#flights.keys()) {
      this.land(key, run, undefined);
    }
  }

  #forgetOverdue(): void {
    for (const [key, { until }] of this.#flights) {
      if (until > Date.now()) {
        return;
      }
      this.#flights.delete(key);
    }
  }
}
