import type { CheckedRowChange } from "../../core/source.ts";
import { signatureOf } from "../functions.ts";
import { nameKey } from "../names.ts";
import { phrase } from "../print/spelling.ts";
import { printExpression, printName } from "../print.ts";
import { invalid, quoted } from "../refusals.ts";
import type { Expression, SelectItem } from "../tree.ts";
import { walk } from "../walk.ts";
import { readWithKey } from "./keys.ts";
import { cell, cells, ROWS, type Rows, TARGET, type Target, valuesOf, withRows } from "./target.ts";
import type { Delete, Update } from "./tree.ts";

/**
 * An UPDATE becomes a read of each row's key and new values, and a statement that only copies them.
 * So everything that its author wrote is guarded, restricted and costed as a read.
 */
export function checkUpdate(node: Update, target: Target): CheckedRowChange {
  const { dialect } = target;
  const set = node.set.map(({ column, value }) => ({ column: target.column(column), value }));
  const computed = set.flatMap(({ value }) => (value && !isUntyped(value) ? [value] : []));
  for (const value of computed) {
    checkIsPerRow(value, target);
  }
  const { key, rows } = readPicked(node, computed, target);
  const width = key.length + computed.length;

  const assignments = set.map(({ column, value }) => {
    const place = value ? computed.indexOf(value) : -1;
    const constant = value ? printExpression(value, dialect) : "DEFAULT";
    const source = place < 0 ? constant : `${ROWS}.${cell(key.length + place)}`;
    return `${printName(column, dialect)} = ${source}`;
  });
  const order = cells(key.length).map((name) => `${ROWS}.${name}`);
  const matches = target.qualified(key).map((column, place) => `${column} = ${order[place]}`);
  const statement = phrase(
    "UPDATE",
    target.resolution(node.ignore),
    `${target.name} AS ${TARGET} SET ${assignments.join(", ")}`,
    `FROM ${ROWS} WHERE ${target.andVisible(matches.join(" AND "))}`,
  );
  return {
    ...pickedChange(target, key, rows),
    kind: "update",
    signature: assignments.join(", "),
    statement: withRows(width, statement),
    values: computed.length > 0 ? valuesOf(width, rows.steady) : undefined,
    order,
    staysVisible: target.staysVisible,
  };
}

export function checkDelete(node: Delete, target: Target): CheckedRowChange {
  const { key, rows } = readPicked(node, [], target);
  const condition = target.isAmong(key, cells(key.length));
  return {
    ...pickedChange(target, key, rows),
    kind: "delete",
    signature: "",
    statement: withRows(key.length, `DELETE FROM ${target.name} AS ${TARGET} WHERE ${condition}`),
    order: [],
  };
}

function pickedChange(
  target: Target,
  key: string[],
  { query }: Rows,
): Pick<CheckedRowChange, "table" | "tables" | "rows" | "key" | "columns" | "before"> {
  const { name, namespace } = target.table;
  return {
    table: { name, namespace },
    tables: [...target.tables, ...query.tables],
    rows: query,
    key,
    columns: target.columns,
    before: target.before(query.columns.length, key, cells(key.length)),
  };
}

function readPicked(
  { target: reference, picked }: Update | Delete,
  values: Expression[],
  target: Target,
): { key: string[]; rows: Rows } {
  const { dialect } = target;
  if (picked.ctes.some(({ name }) => nameKey(name, dialect) === nameKey(reference.name, dialect))) {
    throw invalid(`A CTE is named like the table ${quoted(reference.name)}. Rename the CTE.`);
  }
  const items = values.map((value): SelectItem => ({ kind: "item", value }));
  const read = { ...picked, body: { ...picked.body, items } };
  const { key, ...rows } = readWithKey(read, reference.alias ?? reference.name, target);
  return { key, rows };
}

/** PostgreSQL gives such a value its column's type only where it is assigned. */
function isUntyped(value: Expression): boolean {
  return value.kind === "string" || value.kind === "null";
}

/** In a select list an aggregate would be accepted, and would fold the rows into one. */
function checkIsPerRow(value: Expression, { dialect }: Target): void {
  walk(value, (node) => {
    if (node.kind === "call" && (node.over || signatureOf(node, dialect).role !== "scalar")) {
      throw invalid(`${node.name}() cannot be used in SET. Compute it in a subquery.`);
    }
    return node.kind === "query" ? "skip" : undefined;
  });
}
