import { dayOf } from "./days.ts";
import type { DayTotals } from "./usage-book.ts";

/** The meter's copy of the tokens that each spender has used today. The ledger has the last word. */
export class Spending {
  readonly #unconfirmed = new Set<{ spenders: string[]; tokens: number }>();
  #today: { day: string; tokens: Map<string, number>; loaded: Promise<void> } | undefined;

  /** Reads the ledger once a day, or once after the meter was evicted. */
  load(now: number, read: () => Promise<DayTotals>): Promise<void> {
    if (this.#today?.day !== dayOf(now)) {
      const loaded = read().then(
        (totals) => this.#merge(totals),
        (error: unknown) => {
          this.#today = undefined;
          throw error;
        },
      );
      this.#today = { day: dayOf(now), tokens: new Map(), loaded };
    }
    return this.#today.loaded;
  }

  of(spender: string): number {
    const theirs = [...this.#unconfirmed].filter(({ spenders }) => spenders.includes(spender));
    return theirs.reduce((sum, { tokens }) => sum + tokens, this.#today?.tokens.get(spender) ?? 0);
  }

  /** Counts a charge while the ledger is still storing it, since the next question may come sooner. */
  async add(spenders: string[], tokens: number, stored: Promise<DayTotals>): Promise<void> {
    const charge = { spenders, tokens };
    this.#unconfirmed.add(charge);
    try {
      this.#merge(await stored);
    } finally {
      this.#unconfirmed.delete(charge);
    }
  }

  /** A day's totals only grow, so replies may arrive in any order. */
  #merge({ day, totals }: DayTotals): void {
    if (this.#today?.day !== day) {
      return;
    }
    const known = this.#today.tokens;
    for (const { spender, tokens } of totals) {
      known.set(spender, Math.max(tokens, known.get(spender) ?? 0));
    }
  }
}
