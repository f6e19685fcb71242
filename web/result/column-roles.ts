import type { Cell, Result, ResultColumn } from "../../client/index.ts";
import { spoken } from "../ui/words.ts";
import { isNumeric, namesThings } from "./cells.ts";

/** A result's column, and the part that it can play in a chart. */
export interface Field {
  name: string;
  cells: Cell[];
  role: "time" | "measure" | "label" | "none";
}

const ISO_DATE = /^\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?)?$/;

export function fieldsOf({ columns, rows }: Result): Field[] {
  return columns.map((column, index) => {
    const cells = rows.map((row) => row[index] ?? null);
    return { name: column.name, cells, role: roleOf(column, cells) };
  });
}

/** Milliseconds, reading a time with no offset as UTC so that no clock change moves it. */
export function timeOf(cell: Cell): number {
  const text = String(cell).replace(" ", "T");
  if (!ISO_DATE.test(text)) {
    return Number.NaN;
  }
  return Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
}

function roleOf({ name, type }: ResultColumn, cells: Cell[]): Field["role"] {
  // Four digits alone could be any figure or code.
  const mayBeTime = /\byear\b|%y/.test(spoken(name)) || String(cells[0]).includes("-");
  if (mayBeTime && cells.every((cell) => !Number.isNaN(timeOf(cell)))) {
    return "time";
  }
  if (!isNumeric(type)) {
    return ["blob", "json", "null"].includes(type) ? "none" : "label";
  }
  if (namesThings(name)) {
    return "label";
  }
  const canDraw = (cell: Cell): boolean =>
    cell === null || Math.abs(Number(cell)) <= Number.MAX_SAFE_INTEGER;
  return cells.every(canDraw) && cells.some((cell) => cell !== null) ? "measure" : "none";
}
