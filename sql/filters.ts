import type { Column, Schema, Table } from "../core/schema.ts";
import { queryOf, selectOf } from "./build.ts";
import { printQuery } from "./print.ts";
import { type Resolution, resolve } from "./resolve.ts";
import type { Expression, Like, Node, NodeOf, Query } from "./tree.ts";
import { walk } from "./walk.ts";

export type Constant = NodeOf<"string" | "number">;

/** A constant that a query looks for in a stored column. */
export interface Filter {
  table: Table;
  column: Column;
  constant: Constant;
  /** Present when the constant is a pattern. */
  like?: Like["operator"];
}

/** Each constant that is compared with a table's own column by `=`, `<>`, `IN` or `LIKE`. */
export function filtersIn(tree: Query, schema: Schema): Filter[] {
  const resolution = resolve(tree, schema);
  const filters: Filter[] = [];
  walk(tree, (node) => {
    for (const [subject, constant] of comparedIn(node)) {
      const stored = storedColumn(subject, resolution);
      if (stored !== undefined && isConstant(constant)) {
        filters.push({
          ...stored,
          constant,
          like: node.kind === "like" ? node.operator : undefined,
        });
      }
    }
  });
  return filters;
}

/** SQL that gives a row if the filter's column holds its constant. */
export function probeSql({ table, column, constant, like }: Filter, schema: Schema): string {
  const value: Expression = { kind: "column", name: column.name };
  const where: Expression = like
    ? { kind: "like", operator: like, negated: false, value, pattern: constant }
    : { kind: "binary", operator: "=", left: value, right: constant };
  const one: Expression = { kind: "number", text: "1" };
  const from = { kind: "table", name: table.name, namespace: table.namespace } as const;
  const select = { ...selectOf([{ kind: "item", value: one }], from), where };
  return printQuery({ ...queryOf(select), limit: one }, schema.dialect);
}

export function isConstant(node: Node): node is Constant {
  return node.kind === "string" || node.kind === "number";
}

export function textOf(constant: Constant): string {
  return constant.kind === "string" ? constant.value : constant.text;
}

function comparedIn(node: Node): [subject: Expression, constant: Expression][] {
  if (node.kind === "binary" && (node.operator === "=" || node.operator === "<>")) {
    return [
      [node.left, node.right],
      [node.right, node.left],
    ];
  }
  if (node.kind === "inList") {
    return node.list.map((item) => [node.value, item]);
  }
  return node.kind === "like" && node.escape === undefined ? [[node.value, node.pattern]] : [];
}

function storedColumn(
  subject: Expression,
  { meanings }: Resolution,
): Pick<Filter, "table" | "column"> | undefined {
  const meaning = meanings.get(subject);
  const field = meaning?.kind === "field" ? meaning.field : undefined;
  const table = field?.relation.table;
  return table && field.column && { table, column: field.column };
}
