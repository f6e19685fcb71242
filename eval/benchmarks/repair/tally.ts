/** Counts by row and column, for `console.table`. With `VERBOSE` set, it prints each case that has a detail. */
export class Tally {
  readonly rows: Record<string, Record<string, number>> = {};

  add(row: string, column: string, detail?: string): void {
    const counts = this.rows[row] ?? {};
    this.rows[row] = { ...counts, [column]: (counts[column] ?? 0) + 1 };
    if (detail !== undefined && process.env.VERBOSE) {
      console.log(`${row}, ${column}: ${detail}`);
    }
  }
}
