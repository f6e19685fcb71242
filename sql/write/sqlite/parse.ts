import type * as Ast from "sqlite3-parser";
import { inWords } from "../../postgres/raw.ts";
import { unsupported } from "../../refusals.ts";
import { toExpression, toOrderings } from "../../sqlite/expressions.ts";
import { parseStatement } from "../../sqlite/parse.ts";
import { toCte, toFrom, toQuery } from "../../sqlite/queries.ts";
import { pickedRows, type With, withCtes } from "../picked.ts";
import { notAllowed, severalAtOnce, unnamedConflict } from "../refusals.ts";
import type { Assignment, Insert, Picked, Upsert, Write } from "../tree.ts";
import {
  toAlterTable,
  toCreateIndex,
  toCreateTable,
  toCreateView,
  toTarget,
} from "./definitions.ts";

/** RETURNING is dropped, since a preview shows the rows. So is IF EXISTS, since a change must do something. */
export function parseSqliteWrite(written: string): Write {
  const { statement: node, text } = parseStatement(written);
  switch (node.type) {
    case "InsertStmt":
      return toInsert(node, text);
    case "UpdateStmt":
      return {
        kind: "update",
        target: toTarget(node.tblName),
        set: toAssignments(node.sets, text),
        picked: toPicked(node, node.from, text),
        ignore: ignores(node.orConflict),
      };
    case "DeleteStmt":
      return {
        kind: "delete",
        target: toTarget(node.tblName),
        picked: toPicked(node, undefined, text),
      };
    case "CreateTableStmt":
      return toCreateTable(node, text);
    case "CreateViewStmt":
      return toCreateView(node, text);
    case "CreateIndexStmt":
      return toCreateIndex(node, text);
    case "AlterTableStmt":
      return toAlterTable(node, text);
    case "DropTableStmt":
      return { kind: "drop", object: "TABLE", target: toTarget(node.tblName) };
    case "DropViewStmt":
      return { kind: "drop", object: "VIEW", target: toTarget(node.viewName) };
    case "DropIndexStmt":
      return { kind: "drop", object: "INDEX", target: toTarget(node.idxName) };
    default:
      throw notAllowed(inWords(node.type.replace(/Stmt$/, "")).toUpperCase());
  }
}

function toInsert(node: Ast.InsertStmt, text: string): Insert {
  const body = node.body.type === "SelectInsertBody" ? node.body : undefined;
  return {
    kind: "insert",
    target: toTarget(node.tblName),
    columns: node.columns?.map((name) => name.text) ?? [],
    rows: body && withCtes(toWith(node.with, text), toQuery(body.select, text)),
    ignore: ignores(node.orConflict),
    upsert: body?.upsert && toUpsert(body.upsert, text),
  };
}

/** FAIL, ABORT and ROLLBACK come to the same, since a change that fails leaves nothing. */
function ignores(resolution: Ast.ResolveType | undefined): boolean {
  if (resolution === "Replace") {
    throw unsupported(
      "REPLACE, which deletes rows that no preview would show,",
      "Write INSERT … ON CONFLICT (column) DO UPDATE SET ….",
    );
  }
  return resolution === "Ignore";
}

function toUpsert({ index, doClause, next }: Ast.Upsert, text: string): Upsert {
  if (next || index?.whereClause) {
    throw unnamedConflict();
  }
  const columns = toOrderings(index?.targets, text).map(({ value }) => {
    if (value.kind !== "column") {
      throw unnamedConflict();
    }
    return value.name;
  });
  if (doClause.type === "NothingUpsertDo") {
    return { columns, set: [] };
  }
  const where = doClause.whereClause && toExpression(doClause.whereClause, text);
  return { columns, set: toAssignments(doClause.sets, text), where };
}

function toAssignments(nodes: readonly Ast.SetAssignment[], text: string): Assignment[] {
  return nodes.flatMap(({ colNames, expr }) => {
    const value = toExpression(expr, text);
    const values = value.kind === "row" ? value.items : [value];
    if (values.length !== colNames.length) {
      throw severalAtOnce();
    }
    return colNames.map((name, index) => ({ column: name.text, value: values[index] }));
  });
}

function toPicked(
  node: Ast.UpdateStmt | Ast.DeleteStmt,
  from: Ast.FromClause | undefined,
  text: string,
): Picked {
  return pickedRows(toTarget(node.tblName), {
    ...toWith(node.with, text),
    others: from && toFrom(from, text),
    where: node.whereClause && toExpression(node.whereClause, text),
    orderBy: toOrderings(node.orderBy, text),
    limit: node.limit && toExpression(node.limit.expr, text),
    offset: node.limit?.offset && toExpression(node.limit.offset, text),
  });
}

function toWith(node: Ast.With | undefined, text: string): With {
  return {
    ctes: node?.ctes.map((cte) => toCte(cte, text)) ?? [],
    recursive: node?.recursive ?? false,
  };
}
