import { z } from "zod";
import type { Result } from "../../core/result.ts";

/** Characters of JSON for a result's rows, tables or matches: some 6,000 to 10,000 tokens. */
export const ROOM = 24_000;

/** For a whole result, with the SQL, column names and notes around its rows. */
export const MAX_RESULT_LENGTH = 40_000;

const MAX_TEXT_LENGTH = 1_000;
const MARK = "…[cut]";

export const maxRowsArgument = z.int().min(1).max(1_000).default(50);

export const cutFields = {
  truncated: z.boolean().describe("True when this is not the whole result."),
  cuts: z.array(z.string()).optional().describe("What was left out, and how to get it."),
};

/** Fits one result into a model's context, and keeps a note of each cut. */
export class Trimmer {
  readonly #cuts = new Set<string>();

  report(): { truncated: boolean; cuts?: string[] } {
    return this.#cuts.size > 0 ? { truncated: true, cuts: [...this.#cuts] } : { truncated: false };
  }

  note(cut: string): void {
    this.#cuts.add(cut);
  }

  text(text: string): string {
    if (text.length > MAX_TEXT_LENGTH) {
      this.note(`Text beyond ${MAX_TEXT_LENGTH} characters ends in ${MARK}.`);
    }
    return shortened(text, MAX_TEXT_LENGTH);
  }

  /** The first rows that fit. A cut is the caller's to note, since only it knows what to advise. */
  rows({ columns, rows }: Result, room = ROOM): Pick<Result, "columns" | "rows"> {
    const short = rows.map((row) =>
      row.map((cell) => (typeof cell === "string" ? this.text(cell) : cell)),
    );
    return { columns, rows: firstThatFit(short, room) };
  }

  /** The result of a query that was limited to `maxRows`. */
  result(result: Result, maxRows: number): Pick<Result, "columns" | "rows"> {
    const kept = this.rows(result);
    const advice = "Do not count or total these: filter or aggregate in the query.";
    if (kept.rows.length < result.rows.length) {
      this.note(`Only the first ${kept.rows.length} rows fit. Select fewer columns. ${advice}`);
    } else if (result.truncated && result.rows.length === maxRows) {
      this.note(`The rows stop at maxRows, ${maxRows}. ${advice}`);
    } else if (result.truncated) {
      this.note(`The result is very large, so later rows may be missing. ${advice}`);
    }
    return kept;
  }
}

export function shortened(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).toWellFormed() + MARK : text;
}

export function firstThatFit<Item>(items: Item[], room: number): Item[] {
  let used = 0;
  const firstOver = items.findIndex((item) => {
    used += JSON.stringify(item).length + 1;
    return used > room;
  });
  return firstOver === -1 ? items : items.slice(0, firstOver);
}
