import type { TableBlock } from "slack-web-api-client";
import type { Cell, Result } from "../core/result.ts";
import { fitsIn, literal } from "./text.ts";

/** Slack takes 100 rows of 20 cells, but a message has room for only some 200 cells. */
const MAX_ROWS = 25;
const MAX_COLUMNS = 12;
const MAX_CELL_LENGTH = 120;

const NUMERIC = new Set(["integer", "bigint", "real", "decimal"]);

export interface ShownTable {
  block: TableBlock;
  rows: number;
  columns: number;
  hasCutCells: boolean;
}

/** As much of a result as fits in `room` characters of JSON. */
export function tableOf(result: Result, room: number): ShownTable {
  let table = firstRows(result, Math.min(result.rows.length, MAX_ROWS));
  while (table.rows > 0 && JSON.stringify(table.block).length > room) {
    table = firstRows(result, table.rows - 1);
  }
  return table;
}

/** For where Slack refuses a table. */
export function tableLines({ rows }: TableBlock): string[] {
  return rows.map((row) => row.map((cell) => ("text" in cell ? cell.text : "")).join(" | "));
}

function firstRows(result: Result, count: number): ShownTable {
  const columns = result.columns.slice(0, MAX_COLUMNS);
  const texts = [
    columns.map(({ name }) => name),
    ...result.rows.slice(0, count).map((row) => row.slice(0, MAX_COLUMNS).map(cellText)),
  ];
  return {
    block: {
      type: "table",
      column_settings: columns.map(({ type }) =>
        NUMERIC.has(type) ? { align: "right" } : { is_wrapped: true },
      ),
      rows: texts.map((row) =>
        row.map((text) => ({ type: "raw_text", text: literal(text, MAX_CELL_LENGTH) })),
      ),
    },
    rows: count,
    columns: columns.length,
    hasCutCells: texts.flat().some((text) => !fitsIn(text, MAX_CELL_LENGTH)),
  };
}

function cellText(cell: Cell): string {
  return cell === null ? "NULL" : String(cell);
}
