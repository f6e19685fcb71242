import type * as Pg from "libpg-query";
import { unsupported } from "../refusals.ts";
import type { Call, Expression, Frame, FrameBound, Ordering, Window } from "../tree.ts";
import { toExpression, toExpressions, toOptional } from "./expressions.ts";
import { builtInName, expect } from "./raw.ts";

/** The bits of `frameOptions`. Each bit for a frame's end is the start's, shifted left by one. */
const FRAME = {
  explicit: 0x1,
  rows: 0x4,
  groups: 0x8,
  between: 0x10,
  unboundedFollowing: 0x80,
  currentRow: 0x200,
  following: 0x2000,
};

const EXCLUSIONS: [bit: number, Frame["exclude"]][] = [
  [0x8000, "CURRENT ROW"],
  [0x10000, "GROUP"],
  [0x20000, "TIES"],
];

export const DIRECTIONS: Partial<Record<Pg.SortByDir, Ordering["direction"]>> = {
  SORTBY_ASC: "ASC",
  SORTBY_DESC: "DESC",
};

export const NULLS: Partial<Record<Pg.SortByNulls, Ordering["nulls"]>> = {
  SORTBY_NULLS_FIRST: "FIRST",
  SORTBY_NULLS_LAST: "LAST",
};

export function plainCall(name: string, args: (Pg.Node | undefined)[] = []): Call {
  return { kind: "call", name, distinct: false, args: args.map(toExpression), orderBy: [] };
}

export function toCall(node: Pg.FuncCall): Expression {
  if (node.func_variadic) {
    throw unsupported("VARIADIC", "List the arguments.");
  }
  const call = plainCall(builtInName(node.funcname), node.args);
  const [first, second] = call.args;
  if (node.funcformat === "COERCE_SQL_SYNTAX" && first && second) {
    if (call.name === "extract" && first.kind === "string") {
      return { kind: "extract", field: first.value, value: second };
    }
    if (call.name === "timezone") {
      return { kind: "binary", operator: "AT TIME ZONE", left: second, right: first };
    }
  }
  return {
    ...call,
    distinct: node.agg_distinct ?? false,
    args: node.agg_star ? [{ kind: "star" }] : call.args,
    orderBy: toOrderings(node.agg_order),
    withinGroup: node.agg_within_group,
    filter: toOptional(node.agg_filter),
    over: node.over && toWindow(node.over),
  };
}

export function toOrderings(nodes: Pg.Node[] = []): Ordering[] {
  return nodes.map((wrapped) => {
    const { node, sortby_dir, sortby_nulls, useOp } = expect("SortBy", wrapped);
    if (useOp) {
      throw unsupported("ORDER BY … USING", "Use ASC or DESC.");
    }
    return {
      kind: "ordering",
      value: toExpression(node),
      direction: sortby_dir && DIRECTIONS[sortby_dir],
      nulls: sortby_nulls && NULLS[sortby_nulls],
    };
  });
}

export function toWindow(node: Pg.WindowDef): Window {
  return {
    kind: "window",
    base: node.refname ?? node.name,
    partitionBy: toExpressions(node.partitionClause),
    orderBy: toOrderings(node.orderClause),
    frame: toFrame(node),
  };
}

function toFrame({
  frameOptions: bits = 0,
  startOffset,
  endOffset,
}: Pg.WindowDef): Frame | undefined {
  if (!(bits & FRAME.explicit)) {
    return undefined;
  }
  const unit = bits & FRAME.groups ? "GROUPS" : "RANGE";
  return {
    kind: "frame",
    unit: bits & FRAME.rows ? "ROWS" : unit,
    start: toBound(bits, startOffset),
    end: bits & FRAME.between ? toBound(bits >> 1, endOffset) : undefined,
    exclude: EXCLUSIONS.find(([bit]) => bits & bit)?.[1],
  };
}

function toBound(bits: number, distance: Pg.Node | undefined): FrameBound {
  if (bits & FRAME.currentRow) {
    return { kind: "bound", side: "CURRENT ROW" };
  }
  const follows = bits & (FRAME.following | FRAME.unboundedFollowing);
  return {
    kind: "bound",
    side: follows ? "FOLLOWING" : "PRECEDING",
    distance: toOptional(distance),
  };
}
