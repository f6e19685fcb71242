import { TabiyaError } from "../../core/errors.ts";
import type { Column, Dialect, Schema, Table } from "../../core/schema.ts";
import { queryOf, selectOf } from "../build.ts";
import { checkTree } from "../guard.ts";
import { foldCase, nameKey } from "../names.ts";
import { nearest, someOf } from "../nearest.ts";
import { path } from "../print/spelling.ts";
import { printName, SPELLINGS } from "../print.ts";
import { quoted, unsupported } from "../refusals.ts";
import { Context } from "../resolve/context.ts";
import { findTable } from "../resolve/tables.ts";
import type { Expression, From, Query, Select, TableReference } from "../tree.ts";
import { walk } from "../walk.ts";

/** What the engines and Tabiya keep for themselves. No schema would list a table named like this. */
const RESERVED = /^(?:sqlite_|_cf_|pg_|_?tabiya_|d1_migrations$)/;

export type Place = Pick<Table, "name" | "namespace">;

export function tableOf(reference: TableReference, schema: Schema): Table {
  return findTable(reference, new Context(schema));
}

export function columnOf(name: string, table: Table, dialect: Dialect): Column {
  const key = nameKey(name, dialect);
  const column = table.columns.find((each) => nameKey(each.name, dialect) === key);
  if (column) {
    return column;
  }
  const near = nearest(name, table.columns);
  const names = (near ? [near] : table.columns).map((each) => printName(each.name, dialect));
  throw new TabiyaError(
    "sql_unknown_column",
    `There is no column ${quoted(name)} in ${quoted(table.name)}. ` +
      (near ? `Did you mean ${names}?` : `Its columns are ${someOf(names)}.`),
  );
}

/** Where an object that no schema lists is, or will be: an index, or anything new. */
export function placeOf({ namespace, name }: Place, { dialect, tables }: Schema): Place {
  if (RESERVED.test(foldCase(name))) {
    throw unsupported(`The reserved name ${quoted(name)}`, "Choose another.");
  }
  const home = dialect === "sqlite" ? "main" : "public";
  const wanted = nameKey(namespace ?? home, dialect);
  if (wanted !== home && !tables.some((table) => table.namespace === wanted)) {
    throw new TabiyaError("sql_unknown_table", `There is no schema ${quoted(wanted)}.`);
  }
  return dialect === "sqlite" ? { name } : { name, namespace: wanted };
}

export function printPlace({ namespace, name }: Place, dialect: Dialect): string {
  return path(
    [dialect === "sqlite" ? undefined : (namespace ?? "public"), name],
    SPELLINGS[dialect],
  );
}

export function printNames(names: string[], dialect: Dialect): string {
  return names.map((name) => printName(name, dialect)).join(", ");
}

export function referenceTo({ name, namespace }: Place, alias?: string): TableReference {
  return { kind: "table", name, namespace, alias };
}

/** A read that holds one expression, as its condition, where no aggregate may stand. */
export function readWhere(where: Expression, from: From | undefined): Query {
  return queryOf({ ...selectOf([{ kind: "item", value: { kind: "null" } }], from), where });
}

/** Puts an expression on one row through the read guard. Gives it back as it must be printed. */
export function checkRowExpression(
  value: Expression,
  from: From | undefined,
  schema: Schema,
): Expression {
  walk(value, (node) => {
    if (node.kind === "query") {
      throw unsupported(
        "A subquery in a definition or in ON CONFLICT",
        "Use the row's own columns.",
      );
    }
  });
  return (checkTree(readWhere(value, from), schema).pinned.body as Select).where ?? value;
}
