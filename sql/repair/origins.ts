import type { Column, Table } from "../../core/schema.ts";
import type { Field, Output } from "../resolve.ts";
import type { QueryBody } from "../tree.ts";

export interface Origin {
  table: Table;
  column: Column;
}

/** The one stored column whose values a field carries unchanged, through subqueries and CTEs. */
export function originOf(field: Field | undefined): Origin | undefined {
  if (field === undefined) {
    return undefined;
  }
  const { relation, column } = field;
  if (relation.table && column) {
    return { table: relation.table, column };
  }
  return originOf(soleOutputOf(field)?.field);
}

/** The result column behind a subquery's or a CTE's field, unless a compound gives it several. */
export function soleOutputOf({ relation, output }: Field): Output | undefined {
  const query = relation.node.kind === "derived" ? relation.node.query : relation.cte?.query;
  return query && isOneSelect(query) ? output : undefined;
}

function isOneSelect(body: QueryBody): boolean {
  return body.kind === "query" ? isOneSelect(body.body) : body.kind === "select";
}
