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

  /** What another run comes to. Undefined at once if there is none, and `run` then takes the question. */
  async join(key: string, run: string): Promise<Memo | undefined> {
    this.#forgetOverdue();
    const flight = this.#flights.get(key);
    if (flight === undefined) {
      const landing = Promise.withResolvers<Memo | undefined>();
      this.#flights.set(key, { run, until: Date.now() + MAX_FLIGHT_MS, landing });
      return undefined;
    }
    if (flight.run === run) {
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

  #forgetOverdue(): void {
    for (const [key, { until }] of this.#flights) {
      if (until > Date.now()) {
        return;
      }
      this.#flights.delete(key);
    }
  }
}
