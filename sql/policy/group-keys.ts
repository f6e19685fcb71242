import type { Dialect } from "../../core/schema.ts";
import { signatureOf } from "../functions.ts";
import type { Field, Relation, Resolution } from "../resolve.ts";
import type { Expression, Node, Ordering, Query, Select } from "../tree.ts";
import { walk } from "../walk.ts";

type Regroup = (rewritten: Select, original: Select) => Select;

/**
 * PostgreSQL lets a select that groups by a table's primary key use its other columns, but knows no
 * key of a subquery. Grouping by those columns too makes the same groups.
 */
export function withDependentKeys(
  root: Query,
  resolution: Resolution,
  dialect: Dialect,
  isReplaced: (relation: Relation) => boolean,
): Regroup {
  if (dialect !== "postgres") {
    return (rewritten) => rewritten;
  }
  const orderings = new Map<Node, Ordering[]>();
  walk(root, (node) => node.kind === "query" && orderings.set(node.body, node.orderBy));

  return (rewritten, original) => {
    const keys = original.groupBy.flatMap((key) => fieldOfKey(key, original, resolution) ?? []);
    const keyed = new Set(
      keys.map(({ relation }) => relation).filter((each) => isReplaced(each) && hasKey(each, keys)),
    );
    if (keyed.size === 0) {
      return rewritten;
    }
    const dependents = usedPerGroup(original, orderings.get(original) ?? [], resolution)
      .filter((field) => keyed.has(field.relation) && !keys.includes(field))
      .map(({ relation, name }): Expression => ({ kind: "column", table: relation.name, name }));
    return { ...rewritten, groupBy: [...rewritten.groupBy, ...dependents] };
  };
}

function fieldOfKey(key: Expression, select: Select, resolution: Resolution): Field | undefined {
  if (key.kind === "number") {
    return stored(resolution.outputs.get(select)?.[Number(key.text) - 1]?.field);
  }
  const meaning = resolution.meanings.get(key);
  if (meaning?.kind === "output") {
    return stored(meaning.output.field);
  }
  return meaning?.kind === "field" ? stored(meaning.field) : undefined;
}

/** A column that USING merged stands for the left table's. */
function stored(field: Field | undefined): Field | undefined {
  return field?.joined?.length === 2 ? stored(field.joined[0]) : field;
}

function hasKey(relation: Relation, keys: Field[]): boolean {
  const primaryKey = relation.table?.primaryKey ?? [];
  const isGrouped = (name: string): boolean =>
    keys.some((key) => key.relation === relation && key.column?.name === name);
  return primaryKey.length > 0 && primaryKey.every(isGrouped);
}

/** The columns that are read after grouping. One that only an aggregate reads may have no equality. */
function usedPerGroup(select: Select, orderBy: Ordering[], resolution: Resolution): Field[] {
  const fields = (resolution.outputs.get(select) ?? []).map(({ field }) => field);
  const { items, having, windows, distinctOn } = select;
  for (const clause of [...items, ...windows, ...distinctOn, ...orderBy, having ?? []].flat()) {
    walk(clause, (node) => {
      const meaning = node.kind === "column" ? resolution.meanings.get(node) : undefined;
      fields.push(meaning?.kind === "field" ? meaning.field : undefined);
      const isAggregate =
        node.kind === "call" && !node.over && signatureOf(node, "postgres").role === "aggregate";
      return isAggregate ? "skip" : undefined;
    });
  }
  return [...new Set(fields.flatMap((field) => stored(field) ?? []))];
}
