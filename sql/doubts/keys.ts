import { qualifiedName, type Schema, type Table } from "../../core/schema.ts";
import { foldCase } from "../names.ts";
import type { Origin } from "../repair/origins.ts";

/** True when both columns are, or refer to, one and the same column, by declared or inferred keys. */
export function shareKey(a: Origin, b: Origin, schema: Schema): boolean {
  const ancestors = new Set(lineageOf(a, schema).map(({ column }) => column));
  return lineageOf(b, schema).some(({ column }) => ancestors.has(column));
}

/** The columns that a column refers to directly. */
export function parentsOf({ table, column }: Origin, schema: Schema): Origin[] {
  return table.foreignKeys.flatMap(({ columns, references }) => {
    const at = columns.findIndex((name) => isSame(name, column.name));
    const wanted = qualifiedName({ name: references.table, namespace: references.namespace });
    const parent = at < 0 ? undefined : findTable(wanted, schema);
    const target = parent?.columns.find(({ name }) => isSame(name, references.columns[at] ?? ""));
    return parent && target ? [{ table: parent, column: target }] : [];
  });
}

/** A column, and all that it refers to, however indirectly. */
function lineageOf(origin: Origin, schema: Schema): Origin[] {
  const lineage = [origin];
  // The loop also visits the columns that it adds.
  for (const each of lineage) {
    const parents = parentsOf(each, schema);
    lineage.push(
      ...parents.filter(({ column }) => !lineage.some((seen) => seen.column === column)),
    );
  }
  return lineage;
}

function findTable(name: string, { tables }: Schema): Table | undefined {
  return tables.find((table) => isSame(qualifiedName(table), name));
}

function isSame(a: string, b: string): boolean {
  return foldCase(a) === foldCase(b);
}
