import type { Expression, Ordering, Query, Select, TableReference, TypeName } from "../tree.ts";

/** The syntax tree of a write, for both dialects. Its expressions and queries are those of a read. */
export type Write = Insert | Update | Delete | Definition;

export interface Insert {
  kind: "insert";
  target: TableReference;
  /** Empty when they are not named. */
  columns: string[];
  /** Absent for DEFAULT VALUES. */
  rows?: Query;
  /** SQLite's OR IGNORE. */
  ignore?: boolean;
  upsert?: Upsert;
}

export interface Upsert {
  columns: string[];
  /** Empty for DO NOTHING. */
  set: Assignment[];
  where?: Expression;
}

export interface Assignment {
  column: string;
  /** Absent for DEFAULT. */
  value?: Expression;
}

/** The rows that a statement picks, as a select from its target that lists nothing yet. */
export type Picked = Query & { body: Select };

export interface Update {
  kind: "update";
  target: TableReference;
  set: Assignment[];
  picked: Picked;
  ignore?: boolean;
}

export interface Delete {
  kind: "delete";
  target: TableReference;
  picked: Picked;
}

export type Definition = CreateTable | CreateFromQuery | CreateIndex | AlterTable | Drop;

export interface CreateTable {
  kind: "createTable";
  target: TableReference;
  columns: ColumnDefinition[];
  constraints: Constraint[];
  options: ("STRICT" | "WITHOUT ROWID")[];
}

export interface CreateFromQuery {
  kind: "createFromQuery";
  object: "TABLE" | "VIEW";
  target: TableReference;
  columns: string[];
  query: Query;
  replace?: boolean;
}

export interface CreateIndex {
  kind: "createIndex";
  /** PostgreSQL makes one up when it is absent. */
  name?: string;
  target: TableReference;
  unique: boolean;
  method?: string;
  keys: Ordering[];
  where?: Expression;
}

export interface AlterTable {
  kind: "alterTable";
  target: TableReference;
  actions: Alteration[];
}

export type Alteration =
  | { kind: "rename"; to: string }
  | { kind: "renameColumn"; column: string; to: string }
  | { kind: "addColumn"; definition: ColumnDefinition }
  | { kind: "dropColumn"; column: string }
  | { kind: "setType"; column: string; type: TypeName; using?: Expression }
  /** Drops the default when `value` is absent. */
  | { kind: "setDefault"; column: string; value?: Expression }
  | { kind: "setNotNull"; column: string; notNull: boolean }
  | { kind: "addConstraint"; constraint: Constraint }
  | { kind: "dropConstraint"; name: string };

export interface Drop {
  kind: "drop";
  object: "TABLE" | "VIEW" | "INDEX";
  target: TableReference;
}

export interface ColumnDefinition {
  name: string;
  type: TypeName;
  constraints: Constraint[];
}

/** On a column or on a table. On a column, `columns` is empty. */
export type Constraint = { name?: string } & (
  | { kind: "null"; allowed: boolean }
  | { kind: "default" | "check"; value: Expression }
  | { kind: "generated"; value: Expression; stored: boolean }
  | { kind: "identity"; always: boolean }
  | { kind: "collate"; collation: string }
  | { kind: "primaryKey" | "unique"; columns: string[]; autoincrement?: boolean }
  | Reference
);

export interface Reference {
  kind: "reference";
  columns: string[];
  table: TableReference;
  to: string[];
  onDelete?: ReferenceAction;
  onUpdate?: ReferenceAction;
}

export type ReferenceAction = "CASCADE" | "NO ACTION" | "RESTRICT" | "SET DEFAULT" | "SET NULL";
