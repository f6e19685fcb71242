import type { Schema, Table } from "../../core/schema.ts";
import { equalitiesOf } from "../repair/equalities.ts";
import { isSameName } from "../repair/names.ts";
import { type Origin, originOf } from "../repair/origins.ts";
import type { Resolution } from "../resolve.ts";
import type { Select } from "../tree.ts";
import { parentsOf, shareKey } from "./keys.ts";

/** The pairs of columns by which a select joins two tables that none of its conditions joins by a key. */
export function strayJoins(
  select: Select,
  resolution: Resolution,
  schema: Schema,
): [Origin, Origin][] {
  const equalities = equalitiesOf(select, resolution).map(({ left, right }) => {
    const [a, b] = [originOf(left), originOf(right)];
    const stray: [Origin, Origin] | undefined =
      a && b && isStray(a, b, schema) ? [a, b] : undefined;
    return { relations: [left.relation, right.relation], stray };
  });
  const sound = equalities.filter(({ stray }) => stray === undefined);
  return equalities.flatMap(({ relations, stray }) => {
    const isJoinedToo = sound.some((other) => relations.every((r) => other.relations.includes(r)));
    return stray && !isJoinedToo ? [stray] : [];
  });
}

function isStray(a: Origin, b: Origin, schema: Schema): boolean {
  if (shareKey(a, b, schema) || !hasKeys(a.table, schema) || !hasKeys(b.table, schema)) {
    return false;
  }
  // Two plain columns of one name, such as a city or a year, are joined on purpose. Two `id`s are not.
  const isKey = (origin: Origin): boolean =>
    origin.table.primaryKey.join() === origin.column.name || parentsOf(origin, schema).length > 0;
  return !isSameName(a.column.name, b.column.name) || (isKey(a) && isKey(b));
}

/** Of a view, or a table that no key touches, nothing is known to go against. */
function hasKeys(table: Table, { tables }: Schema): boolean {
  return (
    table.foreignKeys.length > 0 ||
    tables.some(({ foreignKeys }) =>
      foreignKeys.some(({ references }) => isSameName(references.table, table.name)),
    )
  );
}
