import { type ForeignKey, qualifiedName, type Schema, type Table } from "../../core/schema.ts";
import type { CheckedQuery, CheckedSchemaChange } from "../../core/source.ts";
import { queryOf, selectOf } from "../build.ts";
import { mendQuotedWords } from "../guard/quoted-words.ts";
import { checkQuery } from "../guard.ts";
import { nameKey } from "../names.ts";
import { phrase } from "../print/spelling.ts";
import { printName } from "../print.ts";
import { invalid, quoted, unsupported } from "../refusals.ts";
import type { SelectItem } from "../tree.ts";
import { steadyColumns } from "./chance.ts";
import { stopClock } from "./clock.ts";
import { TableParts } from "./columns.ts";
import { type Place, placeOf, printNames, printPlace, referenceTo, tableOf } from "./names.ts";
import { valuesOf } from "./target.ts";
import type * as Tree from "./tree.ts";

const INDEX_METHODS = new Set(["btree", "hash", "gin", "gist", "spgist", "brin"]);

type Checked = Omit<CheckedSchemaChange, "kind" | "signature" | "tables"> & {
  reads?: CheckedQuery;
};

export function checkDefinition(
  node: Tree.Definition,
  schema: Schema,
  now: string,
): CheckedSchemaChange {
  const { reads, table, ...change } = check(node, schema, now);
  return {
    ...change,
    kind: "schema",
    table: { name: table.name, namespace: table.namespace },
    tables: [...(change.before?.tables ?? []), ...(reads?.tables ?? [])],
    signature: change.sql,
  };
}

function check(node: Tree.Definition, schema: Schema, now: string): Checked {
  switch (node.kind) {
    case "createTable":
      return createTable(node, schema);
    case "createFromQuery":
      return createFromQuery(node, schema, now);
    case "createIndex":
      return createIndex(node, schema);
    case "alterTable":
      return alterTable(node, schema);
    case "drop":
      return drop(node, schema);
  }
}

function createTable(node: Tree.CreateTable, schema: Schema): Checked {
  const place = freePlace(node.target, schema);
  const name = printPlace(place, schema.dialect);
  const table: Table = {
    ...place,
    kind: "table",
    rows: 0,
    columns: [],
    primaryKey: [],
    foreignKeys: [],
  };
  const parts = new TableParts(table, node.columns, schema);
  const elements = [
    ...node.columns.map((column) => parts.column(column)),
    ...node.constraints.map((constraint) => parts.constraint(constraint)),
  ];
  if (node.columns.length === 0) {
    throw invalid("A table needs at least one column.");
  }
  const sql = phrase(`CREATE TABLE ${name} (${elements.join(", ")})`, node.options.join(", "));
  return { table, sql, after: `SELECT * FROM ${name}` };
}

function createFromQuery(node: Tree.CreateFromQuery, schema: Schema, now: string): Checked {
  const { dialect } = schema;
  const replaced = node.replace ? tableAt(placeOf(node.target, schema), schema) : undefined;
  const table = replaced ?? freePlace(node.target, schema);
  const name = printPlace(table, dialect);

  const written = dialect === "sqlite" ? mendQuotedWords(node.query, schema) : node.query;
  const isCopy = node.object === "TABLE";
  const query = isCopy ? stopClock(written, now, dialect) : written;
  const reads = checkQuery(query, schema);
  const copied = isCopy && valuesOf(reads.columns.length, steadyColumns(query, schema));
  return {
    table,
    reads,
    sql: phrase(
      replaced ? "CREATE OR REPLACE" : "CREATE",
      `${node.object} ${name}`,
      node.columns.length > 0 && `(${printNames(node.columns, dialect)})`,
      `AS ${reads.sql}`,
    ),
    before: replaced && readOf(replaced, schema),
    after: `SELECT * FROM ${name}`,
    affected: copied ? copied.query.join(reads.sql) : undefined,
  };
}

function createIndex(node: Tree.CreateIndex, schema: Schema): Checked {
  const { dialect } = schema;
  const table = tableOf(node.target, schema);
  if (node.method !== undefined && !INDEX_METHODS.has(node.method)) {
    throw unsupported(`The index method ${quoted(node.method)}`);
  }
  const parts = new TableParts(table, [], schema);
  const keys = node.keys.map(({ value, direction, nulls }) =>
    phrase(
      value.kind === "column" ? parts.name(value.name) : parts.expression(value),
      direction,
      nulls && `NULLS ${nulls}`,
    ),
  );
  const sql = phrase(
    node.unique ? "CREATE UNIQUE INDEX" : "CREATE INDEX",
    node.name !== undefined && printName(placeOf({ name: node.name }, schema).name, dialect),
    `ON ${printPlace(table, dialect)}`,
    node.method && `USING ${node.method}`,
    `(${keys.join(", ")})`,
    node.where && `WHERE ${parts.expression(node.where)}`,
  );
  return { table, sql, reads: readOf(table, schema) };
}

function alterTable({ target, actions }: Tree.AlterTable, schema: Schema): Checked {
  const { dialect } = schema;
  const table = tableOf(target, schema);
  const added = actions.flatMap((action) => (action.kind === "addColumn" ? action.definition : []));
  const parts = new TableParts(table, added, schema);
  const [first] = actions;
  const place = first?.kind === "rename" ? freePlace({ ...table, name: first.to }, schema) : table;

  const clauses = actions.map((action) => alteration(action, parts, schema));
  const before = readOf(table, schema);
  const losesValues = actions.some(({ kind }) => kind === "dropColumn" || kind === "setType");
  return {
    table,
    sql: `ALTER TABLE ${printPlace(table, dialect)} ${clauses.join(", ")}`,
    before,
    after: `SELECT * FROM ${printPlace(place, dialect)}`,
    affected: losesValues ? before.sql : undefined,
  };
}

function alteration(node: Tree.Alteration, parts: TableParts, { dialect }: Schema): string {
  switch (node.kind) {
    case "rename":
      return `RENAME TO ${printName(node.to, dialect)}`;
    case "renameColumn":
      return `RENAME COLUMN ${parts.name(node.column)} TO ${printName(node.to, dialect)}`;
    case "addColumn":
      return `ADD COLUMN ${parts.column(node.definition)}`;
    case "dropColumn":
      return `DROP COLUMN ${parts.name(node.column)}`;
    case "setType":
      return phrase(
        `ALTER COLUMN ${parts.name(node.column)} TYPE ${parts.type(node.type)}`,
        node.using && `USING ${parts.expression(node.using)}`,
      );
    case "setDefault": {
      const change = node.value ? `SET DEFAULT ${parts.expression(node.value)}` : "DROP DEFAULT";
      return `ALTER COLUMN ${parts.name(node.column)} ${change}`;
    }
    case "setNotNull":
      return `ALTER COLUMN ${parts.name(node.column)} ${node.notNull ? "SET" : "DROP"} NOT NULL`;
    case "addConstraint":
      return `ADD ${parts.constraint(node.constraint)}`;
    case "dropConstraint":
      return `DROP CONSTRAINT ${printName(node.name, dialect)}`;
  }
}

function drop({ object, target }: Tree.Drop, schema: Schema): Checked {
  if (object === "INDEX") {
    const place = placeOf(target, schema);
    const name = printPlace(place, schema.dialect);
    const index = { name, on: schema.tables.map(qualifiedName) };
    return { table: place, sql: `DROP INDEX ${name}`, index };
  }
  if (object === "VIEW" && schema.dialect === "sqlite" && isUnlisted(target, schema)) {
    // No schema lists a view that SQLite cannot open, and dropping it is the only cure.
    const place = placeOf(target, schema);
    return { table: place, sql: `DROP VIEW ${printPlace(place, schema.dialect)}` };
  }
  const table = tableOf(target, schema);
  checkUnreferenced(table, schema);
  const before = readOf(table, schema);
  const sql = `DROP ${object} ${printPlace(table, schema.dialect)}`;
  return { table, sql, before, affected: table.kind === "table" ? before.sql : undefined };
}

/** SQLite would drop it all the same, and leave the foreign key pointing nowhere. */
function checkUnreferenced(table: Table, { tables }: Schema): void {
  const isToTable = ({ references, inferred }: ForeignKey): boolean =>
    !inferred && references.table === table.name && references.namespace === table.namespace;
  const child = tables.find((other) => other !== table && other.foreignKeys.some(isToTable));
  if (child !== undefined) {
    throw unsupported(
      `Dropping ${quoted(table.name)}, which ${quoted(child.name)} refers to,`,
      "Drop that table first.",
    );
  }
}

function isUnlisted(wanted: Place, schema: Schema): boolean {
  return tableAt(placeOf(wanted, schema), schema) === undefined;
}

function readOf(table: Table, schema: Schema): CheckedQuery {
  const items = table.columns.map(
    ({ name }): SelectItem => ({ kind: "item", value: { kind: "column", name } }),
  );
  return checkQuery(queryOf(selectOf(items, referenceTo(table))), schema);
}

function freePlace(wanted: Place, schema: Schema): Place {
  const place = placeOf(wanted, schema);
  if (tableAt(place, schema)) {
    throw invalid(`${quoted(place.name)} exists already. Choose another name.`);
  }
  return place;
}

function tableAt(place: Place, { dialect, tables }: Schema): Table | undefined {
  const key = nameKey(qualifiedName(place), dialect);
  return tables.find((table) => nameKey(qualifiedName(table), dialect) === key);
}
