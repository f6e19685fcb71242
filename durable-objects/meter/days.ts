export const DAY_MS = 24 * 60 * 60 * 1000;

/** The UTC date, as in 2026-04-26. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function msUntilTomorrow(time: number): number {
  return DAY_MS - (time % DAY_MS);
}
