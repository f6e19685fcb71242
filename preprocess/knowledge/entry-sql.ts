import { isSqlFault } from "../../core/errors.ts";
import type { Schema, Table } from "../../core/schema.ts";
import { guard } from "../../sql/guard.ts";
import { nameKey } from "../../sql/names.ts";
import { parseQuery } from "../../sql/parse.ts";
import { quoteStandardName } from "../../sql/quote.ts";
import type { ColumnReference, Query } from "../../sql/tree.ts";
import { walk } from "../../sql/walk.ts";

const COMMENTS = /--.*|\/\*[\s\S]*?\*\//g;
const STATEMENT =
  /^\s*(?:select|with|values|insert|update|delete|create|alter|drop|pragma|attach)\b/i;

/** Why an entry's SQL, a query or an expression, would not pass the guard. It is never run. */
export function sqlFault(sql: string, schema: Schema): string | undefined {
  try {
    guard(STATEMENT.test(sql.replace(COMMENTS, " ")) ? sql : asQuery(sql, schema), schema);
    return undefined;
  } catch (error) {
    if (isSqlFault(error)) {
      return error.message;
    }
    throw error;
  }
}

function asQuery(expression: string, schema: Schema): string {
  const select = `SELECT ${expression.replace(/;$/, "")}\n`;
  const columns: ColumnReference[] = [];
  const tree = parseQuery(select, schema.dialect);
  walk(tree, (node) => {
    if (node.kind === "column") {
      columns.push(node);
    } else if (node.kind === "query" && node !== tree) {
      columns.push(...outerColumns(node));
      return "skip";
    }
    return undefined;
  });
  const names = tablesFor(columns, schema).map(({ namespace, name }) =>
    [namespace, name].flatMap((part) => (part ? quoteStandardName(part) : [])).join("."),
  );
  return names.length === 0 ? select : `${select}FROM ${names.join(", ")}`;
}

/** The columns by which a subquery refers to a table that it does not read itself. */
function outerColumns(subquery: Query): ColumnReference[] {
  const own = new Set<string>();
  const columns: ColumnReference[] = [];
  walk(subquery, (node) => {
    if (node.kind === "table" || node.kind === "derived" || node.kind === "tableFunction") {
      own.add((node.alias ?? ("name" in node ? node.name : "")).toLowerCase());
    } else if (node.kind === "column") {
      columns.push(node);
    }
  });
  return columns.filter(({ table }) => table !== undefined && !own.has(table.toLowerCase()));
}

/** The tables that the columns name, and then as few as will supply the rest. */
function tablesFor(columns: ColumnReference[], { tables, dialect }: Schema): Table[] {
  const same = (a: string, b?: string): boolean =>
    b !== undefined && nameKey(a, dialect) === nameKey(b, dialect);
  const holds = (table: Table, { name }: ColumnReference): boolean =>
    table.columns.some((column) => same(column.name, name));

  const chosen = tables.filter(({ name, namespace = "" }) =>
    columns.some(
      (column) => same(name, column.table) && same(namespace, column.namespace ?? namespace),
    ),
  );
  const bare = columns.filter(({ table }) => table === undefined);
  const supplied = (table: Table): number => bare.filter((column) => holds(table, column)).length;
  for (const column of bare) {
    if (!chosen.some((table) => holds(table, column))) {
      const holders = tables.filter((table) => holds(table, column));
      chosen.push(...holders.sort((a, b) => supplied(b) - supplied(a)).slice(0, 1));
    }
  }
  return chosen;
}
