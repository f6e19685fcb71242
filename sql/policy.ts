// PLACEHOLDER
import type { Schema, Table } from "../core/schema.ts";
import type { Expression, Query } from "./tree.ts";

/** A role's rules on one schema, with one user's claims filled in. */
export interface Rights {
  /** Only the tables and columns that the role sees. Check a user's SQL against this first. */
  visible: Schema;

  /** Rewrites a query that has passed against `visible`. Check the result against the whole schema. */
  restrict(tree: Query): Query;

  /** The condition on a table's rows, with its own columns qualified by `qualifier`. Absent when all are visible. */
  rowFilter(table: Table, qualifier: string): Expression | undefined;

  mayWrite(table: Table): boolean;
}
