/**
 * How to read a column's values. JSON cannot carry everything, so these arrive as strings:
 * - `bigint`: integers beyond 2^53 (smaller ones in the same column stay numbers)
 * - `decimal`: exact numerics that a double would round
 * - `real`: `Infinity`, `-Infinity` and `NaN`
 * - `blob`: base64
 * - `date`, `time`, `timestamp`: ISO 8601
 * - `json`: JSON text, which is also how arrays arrive
 *
 * SQLite types values rather than columns, so there a column can be `mixed`, or `null` with no value to tell by.
 */
export const COLUMN_TYPES = [
  "integer",
  "bigint",
  "real",
  "decimal",
  "text",
  "blob",
  "boolean",
  "date",
  "time",
  "timestamp",
  "json",
  "mixed",
  "null",
] as const;

export type ColumnType = (typeof COLUMN_TYPES)[number];

export type Cell = string | number | boolean | null;

export interface ResultColumn {
  name: string;
  type: ColumnType;
}

export interface Result {
  columns: ResultColumn[];
  rows: Cell[][];
  /** True when rows were left out or a cell was shortened. */
  truncated: boolean;
}

export const NO_ROWS: Result = { columns: [], rows: [], truncated: false };

export interface ResultLimits {
  maxRows: number;
  /** Roughly the size of the rows as JSON. */
  maxBytes: number;
  /** Characters of a text cell, or bytes of a blob. */
  maxCellLength: number;
}

export const MAX_ROWS = 10_000;

export const DEFAULT_RESULT_LIMITS: ResultLimits = {
  maxRows: 1_000,
  maxBytes: 8_000_000,
  maxCellLength: 65_536,
};
