import type { Column, Dialect } from "../../core/schema.ts";
import { queryOf, selectAllFrom, selectOf } from "../build.ts";
import type { Expression, Query, SelectItem } from "../tree.ts";
import { numberOf } from "./claims.ts";
import type { Grant } from "./grants.ts";
import { storedTable } from "./substitute.ts";

/**
 * The subquery that a role reads in place of a table. Where rows are filtered it is a fence: neither
 * engine merges a subquery that has an OFFSET into its parent, or pushes the parent's conditions into
 * it, so a user's expression meets only rows that have passed the filter.
 */
export function standInFor({ table, columns, filter }: Grant, dialect: Dialect): Query {
  const item = filter && dialect === "postgres" ? withoutStatistics : plain;
  const select = selectOf(columns.map(item), storedTable(table, dialect));
  return filter
    ? { ...queryOf({ ...select, where: filter }), offset: numberOf(0) }
    : queryOf(select);
}

/** For a place that runs once for each outer row, where a plain subquery would filter the table each time. */
export function computedOnce(query: Query): Query {
  const name = "tabiya_rows";
  return {
    ...queryOf(selectAllFrom({ kind: "table", name })),
    ctes: [{ kind: "cte", name, columns: [], materialized: true, query }],
  };
}

function plain({ name }: Column): SelectItem {
  return { kind: "item", value: { kind: "column", name } };
}

/**
 * PostgreSQL's planner looks through an OFFSET to a column's statistics, and tries the user's operators
 * on the commonest values of all rows. It cannot see through this expression, or simplify it.
 */
function withoutStatistics({ name }: Column): SelectItem {
  const column: Expression = { kind: "column", name };
  const query = queryOf(selectOf([{ kind: "item", value: { kind: "boolean", value: true } }]));
  const condition: Expression = { kind: "subquery", type: "SCALAR", query };
  return {
    kind: "item",
    value: {
      kind: "case",
      whens: [{ kind: "when", condition, result: column }],
      otherwise: column,
    },
    alias: name,
  };
}
