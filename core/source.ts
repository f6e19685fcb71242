import type { Result, ResultLimits } from "./result.ts";
import type { Schema, Table } from "./schema.ts";

declare const checked: unique symbol;

/** One read that the guard has passed. Only the guard makes these. */
export interface CheckedQuery {
  /** Printed from the checked tree, never copied from the input. */
  sql: string;
  /** The result's column names, in order, with `*` expanded. Names can repeat. */
  columns: string[];
  /** Each table and view that it names, once. A live source compares them with its own. */
  tables: CheckedTable[];
  readonly [checked]: true;
}

/** A table or view as the guard knew it. */
export interface CheckedTable extends Pick<Table, "name" | "namespace"> {
  /** All its columns' names, in order. */
  columns: string[];
}

/**
 * A database that answers reads. Every call ends: a source stops, or refuses, what exceeds its budget.
 *
 * Errors: `sql_failed` with the engine's own words; `query_too_costly` when refused before running;
 * `query_budget_spent` when stopped, naming the budget; `source_unavailable` when it cannot be reached;
 * `schema_changed` when a table is no longer as the guard knew it.
 */
export interface Source {
  describe(): Promise<Schema>;

  read(query: CheckedQuery, limits: ResultLimits): Promise<Result>;

  /** The whole result in batches, at least one, for export. Throws rather than cut anything. */
  readAll(query: CheckedQuery): AsyncIterable<Result>;
}

/** One write that the guard has passed. Only the guard makes these. */
export type CheckedWrite = (CheckedRowChange | CheckedSchemaChange) & { readonly [checked]: true };

/** SQL with a gap for the query that gives a change its rows. */
export type AroundRows = [head: string, tail: string];

interface CheckedChange {
  table: Pick<Table, "name" | "namespace">;
  /** Each table and view that it names. A live source compares them with its own. */
  tables: CheckedTable[];
  /** Whatever decides the effect and is not read from the database. */
  signature: string;
}

/** An INSERT, UPDATE or DELETE. What it inserts, or which rows it changes and to what, is one read. */
export interface CheckedRowChange extends CheckedChange {
  kind: "insert" | "update" | "delete";
  rows?: CheckedQuery;
  /** It has no RETURNING clause. */
  statement: AroundRows;
  /** The columns that tell its rows apart, on SQLite. */
  key: string[];
  /** The columns that samples show. */
  columns: string[];
  /** Reads `columns` of the stored rows that it would change, in the order of their key. */
  before?: AroundRows;
  /** Reads what `rows` gives, less any random values. Absent when the database has no say in that. */
  values?: { query: AroundRows; width: number };
  /** A read that is never run, and that costs what ON CONFLICT DO UPDATE would if every row conflicted. */
  onConflict?: AroundRows;
  /** For RETURNING on PostgreSQL: sorts the changed rows as `before` does. */
  order: string[];
  /** For RETURNING: true while a written row is within its author's rights. */
  staysVisible?: string;
}

export interface CheckedSchemaChange extends CheckedChange {
  kind: "schema";
  sql: string;
  /** Reads the table or view as it is. */
  before?: CheckedQuery;
  /** Reads it as it will be. */
  after?: string;
  /** Reads the rows that it would copy, convert or destroy. */
  affected?: string;
  /** An index to drop, which must be on one of these tables, by qualified name. */
  index?: { name: string; on: string[] };
}

/** What must be the same when a write is applied as when it was previewed. */
export interface Fingerprint {
  affectedRows: number;
  indirectRows: number;
  digest: string;
}

export interface Effect extends Fingerprint {
  before: Result;
  after: Result;
}

/** A database that takes writes, within the same budgets and with the same errors as its reads. */
export interface Writer {
  /** Makes the ledger, unless it exists. */
  enable(): Promise<void>;

  /** Tries a write and takes it back. */
  preview(write: CheckedWrite): Promise<Effect>;

  /**
   * Makes a write and records `id` in the ledger, both or neither. Fails if `id` is there already, and
   * with `change_stale` unless the effect is as expected. After any failure, `isApplied` has the last word.
   */
  apply(write: CheckedWrite, id: string, expected: Fingerprint): Promise<void>;

  isApplied(id: string): Promise<boolean>;

  /** Takes back the last change, or fails with `conflict`. Safe to repeat. */
  undo(id: string): Promise<void>;
}

export interface WritableSource extends Source {
  writer: Writer;
}
