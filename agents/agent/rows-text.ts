import type { Cell, Result } from "../../core/result.ts";
import { clipped } from "../prompt-text.ts";
import { oneLine } from "../schema/column-note.ts";

/** BIRD-Interact's limits on what a query shows the agent. */
const MAX_ROWS = 100;
const MAX_CELL_LENGTH = 100;
const MAX_WORDS = 500;

const FIRST_WORDS = new RegExp(String.raw`^\s*(?:\S+\s+){${MAX_WORDS}}(?=\S)`);

export function rowsText({ columns, rows, truncated }: Result, privateValues: boolean): string {
  const count = `${truncated ? "At least " : ""}${rows.length} ${rows.length === 1 ? "row" : "rows"}`;
  const header = lineOf(columns.map(({ name }) => name));
  if (privateValues) {
    return `${count} of ${header}. Their values are private.`;
  }
  const table = [header, ...rows.slice(0, MAX_ROWS).map(lineOf)].join("\n");
  const shown = FIRST_WORDS.exec(table)?.[0].trimEnd() ?? table;
  const isCut = shown !== table || rows.length > MAX_ROWS;
  return `${count}${isCut ? ", of which these are the first" : ""}:\n${shown}`;
}

function lineOf(cells: Cell[]): string {
  return cells.map((cell) => oneLine(clipped(String(cell ?? "NULL"), MAX_CELL_LENGTH))).join("|");
}
