import type * as Ast from "sqlite3-parser";
import { selectOf } from "../build.ts";
import { foldCase } from "../names.ts";
import { noStatement } from "../refusals.ts";
import type { Compound, Cte, From, Join, Query, QueryBody, SelectItem, Star } from "../tree.ts";
import { toExpression, toExpressions, toOrderings, toWindow } from "./expressions.ts";

const COMPOUND_OPERATORS: Record<Ast.CompoundOperator, Compound["operator"]> = {
  Union: "UNION",
  UnionAll: "UNION ALL",
  Intersect: "INTERSECT",
  Except: "EXCEPT",
};

const JOIN_FLAGS = { cross: 2, natural: 4, left: 8, right: 16 };

export function toQuery(select: Ast.Select, text: string): Query {
  let body = toBody(select.select, text);
  for (const next of select.compounds ?? []) {
    const operator = COMPOUND_OPERATORS[next.operator];
    body = { kind: "compound", operator, left: body, right: toBody(next.select, text) };
  }
  return {
    kind: "query",
    ctes: select.with?.ctes.map((cte) => toCte(cte, text)) ?? [],
    recursive: select.with?.recursive ?? false,
    body,
    orderBy: toOrderings(select.orderBy, text),
    limit: select.limit && toExpression(select.limit.expr, text),
    offset: select.limit?.offset && toExpression(select.limit.offset, text),
  };
}

export function toCte(cte: Ast.CommonTableExpr, text: string): Cte {
  return {
    kind: "cte",
    name: cte.tblName.text,
    columns: cte.columns?.map((column) => column.colName.text) ?? [],
    materialized: cte.materialized === "Any" ? undefined : cte.materialized === "Yes",
    query: toQuery(cte.select, text),
  };
}

function toBody(select: Ast.OneSelect, text: string): QueryBody {
  if (select.type === "SelectValues") {
    return {
      kind: "values",
      rows: select.values.map((row) => ({ kind: "row", items: toExpressions(row.values, text) })),
    };
  }
  const items = select.columns.map((column) => toItem(column, text));
  return {
    ...selectOf(items, select.from && toFrom(select.from, text)),
    distinct: select.distinctness === "Distinct",
    where: select.whereClause && toExpression(select.whereClause, text),
    groupBy: toExpressions(select.groupBy, text),
    having: select.having && toExpression(select.having, text),
    windows: (select.windowClause ?? []).map(({ name, window }) => ({
      kind: "namedWindow",
      name: name.text,
      window: toWindow(window, text),
    })),
  };
}

function toItem(column: Ast.ResultColumn, text: string): SelectItem | Star {
  if (column.type === "StarResultColumn") {
    return { kind: "star" };
  }
  if (column.type === "TableStarResultColumn") {
    return { kind: "star", table: column.table.text };
  }
  const value = toExpression(column.expr, text);
  if (column.alias || value.kind === "column") {
    return { kind: "item", value, alias: column.alias?.name.text };
  }
  const { offset, length } = column.expr.span;
  return { kind: "item", value, written: text.slice(offset, offset + length) };
}

export function toFrom(clause: Ast.FromClause, text: string): From {
  if (!clause.select) {
    throw noStatement();
  }
  let from = toTable(clause.select, text);
  for (const { operator, table, constraint } of clause.joins ?? []) {
    const flags = operator.type === "CommaJoinOperator" ? 0 : (operator.joinType ?? 0);
    from = {
      kind: "join",
      type: operator.type === "CommaJoinOperator" ? "COMMA" : joinType(flags),
      natural: (flags & JOIN_FLAGS.natural) !== 0,
      left: from,
      right: toTable(table, text),
      on: constraint?.type === "OnJoinConstraint" ? toExpression(constraint.expr, text) : undefined,
      using:
        constraint?.type === "UsingJoinConstraint"
          ? constraint.columns.map((column) => column.text)
          : [],
    };
  }
  return from;
}

function joinType(flags: number): Join["type"] {
  if (flags & JOIN_FLAGS.left) {
    return flags & JOIN_FLAGS.right ? "FULL" : "LEFT";
  }
  if (flags & JOIN_FLAGS.right) {
    return "RIGHT";
  }
  return flags & JOIN_FLAGS.cross ? "CROSS" : "INNER";
}

function toTable(table: Ast.SelectTable, text: string): From {
  const alias = table.alias?.name.text;
  switch (table.type) {
    // INDEXED BY is dropped: it changes no result, and a schema lists no indexes to check it against.
    case "TableSelectTable":
      return { ...toNamedTable(table.tblName, undefined, text), alias };
    case "TableCallSelectTable":
      return { ...toNamedTable(table.tblName, table.args ?? [], text), alias };
    case "SelectSelectTable":
      return { kind: "derived", query: toQuery(table.select, text), alias };
    case "SubSelectTable": {
      const inner = toFrom(table.from, text);
      return { ...inner, alias: alias ?? inner.alias };
    }
  }
}

export function toNamedTable(
  { dbName, objName }: Ast.QualifiedName,
  args: readonly Ast.Expr[] | undefined,
  text: string,
): From {
  if (!args) {
    return { kind: "table", namespace: dbName?.text, name: objName.text };
  }
  const name = dbName ? `${dbName.text}.${objName.text}` : objName.text;
  return { kind: "tableFunction", name: foldCase(name), args: toExpressions(args, text) };
}
