import type { Repair } from "../../core/answer.ts";
import type { Schema } from "../../core/schema.ts";
import { foldCase, nameKey } from "../names.ts";
import { printExpression } from "../print.ts";
import { type Field, type Relation, type Resolution, resolve, type Scope } from "../resolve.ts";
import {
  COMPARISONS,
  type ColumnReference,
  type Expression,
  type Node,
  type Query,
} from "../tree.ts";
import { transform, walk } from "../walk.ts";
import { type Equality, equalitiesOf, fieldOf, selectsIn, withEquals } from "./equalities.ts";
import type { Mended } from "./mended.ts";
import { isPluralOf, isSameName, respelt } from "./names.ts";

/** Each takes a search of the schema, and a query with more is beyond mending. */
const MAX_FAULTS = 60;

/** Points each unknown or ambiguous column at a field, where every reading of it gives the same values. */
export function mendColumns(query: Query, schema: Schema): Mended {
  const resolution = resolve(query, schema);
  const meant = new Map<Node, Field>();
  const equalities = selectsIn(query)
    .flatMap((select) => equalitiesOf(select, resolution))
    .filter(({ isOuter }) => !isOuter);
  for (const [node, readings] of faultsIn(resolution, schema)) {
    const field = agreed(readings, equalities);
    if (field) {
      meant.set(node, field);
    }
  }
  walk(query, (node) => {
    for (const side of doubtfulSides(node, meant, resolution)) {
      meant.delete(side);
    }
  });

  const repairs: Repair[] = [];
  const mended = transform(query, (node) => {
    const field = meant.get(node);
    if (node.kind !== "column" || field === undefined) {
      return node;
    }
    const isQualified =
      node.table !== undefined || resolution.meanings.get(node)?.kind === "ambiguous";
    const table = isQualified ? field.relation.name : undefined;
    const name = nameKey(node.name, schema.dialect) === field.key ? node.name : field.name;
    const column: ColumnReference = { kind: "column", table, name };
    const [from, to] = [
      printExpression(node, schema.dialect),
      printExpression(column, schema.dialect),
    ];
    repairs.push({ kind: "column", from, to });
    return column;
  });
  return { query: mended, repairs };
}

/** Each column that does not resolve, with the fields that it could mean. */
function faultsIn(resolution: Resolution, schema: Schema): [ColumnReference, Field[]][] {
  const faults = [...resolution.meanings].filter(
    ([, { kind }]) => kind === "unknown" || kind === "ambiguous",
  );
  return faults.slice(0, MAX_FAULTS).flatMap(([node, meaning]): [ColumnReference, Field[]][] => {
    if (node.kind !== "column" || isResultAlias(node, resolution)) {
      return [];
    }
    if (meaning.kind === "unknown") {
      return [[node, readingsOf(node, meaning.scope, schema)]];
    }
    return meaning.kind === "ambiguous" ? [[node, meaning.candidates]] : [];
  });
}

function agreed([first, ...others]: Field[], equalities: Equality[]): Field | undefined {
  const equal = withEquals(first ? [first] : [], equalities);
  return others.every((field) => equal.has(field)) ? first : undefined;
}

function readingsOf(node: ColumnReference, innermost: Scope, schema: Schema): Field[] {
  const { table, name } = node;
  const scope = levelsOf(innermost).find((level) => named(table, level).length > 0) ?? innermost;
  const qualified = named(table, scope);
  // A table that the query never reads is a missing join, and no wrong alias.
  if (qualified.length === 0 && schema.tables.some((each) => isSameName(each.name, table ?? ""))) {
    return [];
  }

  const fields =
    table === undefined ? scope.fields : scope.relations.flatMap((each) => each.fields);
  const own = qualified.length > 0 ? qualified.flatMap((relation) => relation.fields) : fields;
  const sameHere = own.filter((field) => isSameName(field.name, name));
  if (sameHere.length > 0) {
    return sameHere;
  }
  const elsewhere = fields.filter((field) => isSameName(field.name, name));
  if (elsewhere.length > 0) {
    return [...elsewhere, ...respelt(name, own), ...own.filter((field) => isLongFor(name, field))];
  }
  const isAnotherTables = schema.tables.some(({ columns }) =>
    columns.some((column) => foldCase(column.name) === foldCase(name)),
  );
  return isAnotherTables ? [] : respelt(name, own);
}

/** The relations that a qualifier means: by alias, or else by the table behind an alias. */
function named(qualifier: string | undefined, { relations }: Scope): Relation[] {
  const matches = (name: string | undefined): boolean =>
    name !== undefined && qualifier !== undefined && foldCase(name) === foldCase(qualifier);
  const byAlias = relations.filter(({ name }) => matches(name));
  return byAlias.length > 0
    ? byAlias
    : relations.filter(({ table, cte }) => matches(table?.name ?? cte?.name));
}

/** `customers.name` may be short for `customers.customer_name`. */
function isLongFor(name: string, field: Field): boolean {
  const table = field.relation.table?.name.toLowerCase() ?? "";
  const long = field.name.toLowerCase();
  const prefix = long.slice(0, -name.length).replace(/[ _]$/, "");
  return long.endsWith(name.toLowerCase()) && (prefix === table || isPluralOf(table, prefix));
}

function isResultAlias({ table, name }: ColumnReference, { outputs }: Resolution): boolean {
  const items = table === undefined ? [...outputs.values()].flat().map(({ item }) => item) : [];
  return items.some(
    (item) =>
      item?.kind === "item" &&
      item.value.kind !== "column" &&
      foldCase(item.alias ?? "") === foldCase(name),
  );
}

/** A quoted word in a value's place may be text, and a join must not become a table compared with itself. */
function doubtfulSides(node: Node, meant: Map<Node, Field>, resolution: Resolution): Expression[] {
  const isQuoted = (side: Expression): boolean => side.kind === "column" && !!side.doubleQuoted;
  if (node.kind === "inList" || node.kind === "like") {
    return (node.kind === "like" ? [node.pattern] : node.list).filter(isQuoted);
  }
  if (node.kind !== "binary" || !COMPARISONS.some((operator) => operator === node.operator)) {
    return [];
  }
  const sides = [node.left, node.right];
  const [left, right] = sides.map((side) => meant.get(side) ?? fieldOf(side, resolution));
  const qualifiers = new Set(
    sides.map((side) => (side.kind === "column" ? side.table : undefined)),
  );
  const isCollapsed = left?.relation === right?.relation && (qualifiers.size > 1 || left === right);
  return left && isCollapsed ? sides : [node.right].filter(isQuoted);
}

function levelsOf(scope: Scope | undefined): Scope[] {
  return scope ? [scope, ...levelsOf(scope.outer)] : [];
}
