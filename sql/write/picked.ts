import { selectOf } from "../build.ts";
import type { Expression, From, Query, TableReference } from "../tree.ts";
import type { Picked } from "./tree.ts";

export type With = Pick<Query, "ctes" | "recursive">;

interface Clauses extends With, Partial<Pick<Query, "orderBy" | "limit" | "offset">> {
  /** UPDATE's FROM, or DELETE's USING. */
  others?: From;
  where?: Expression;
}

export function pickedRows(target: TableReference, clauses: Clauses): Picked {
  const { others, where, orderBy = [], ...rest } = clauses;
  const from = others ? besides(target, others) : target;
  return { kind: "query", ...rest, orderBy, body: { ...selectOf([], from), where } };
}

export function besides(left: From, right: From): From {
  return { kind: "join", type: "COMMA", natural: false, left, right, using: [] };
}

/** Moves a WITH that stands before INSERT to its query. */
export function withCtes({ ctes, recursive }: With, query: Query): Query {
  return { ...query, ctes: [...ctes, ...query.ctes], recursive: recursive || query.recursive };
}
