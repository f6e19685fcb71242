import type * as Pg from "libpg-query";
import { toExpression, toOptional } from "../../postgres/expressions.ts";
import { toFromList } from "../../postgres/from.ts";
import { parseStatement } from "../../postgres/parse.ts";
import { toCte, toStatement } from "../../postgres/queries.ts";
import { expect, inWords, itemsOf, open } from "../../postgres/raw.ts";
import { unsupported } from "../../refusals.ts";
import { pickedRows, type With, withCtes } from "../picked.ts";
import { notAllowed, severalAtOnce, unnamedConflict } from "../refusals.ts";
import type { Assignment, Insert, Picked, Upsert, Write } from "../tree.ts";
import * as definitions from "./definitions.ts";
import { checkFields, toTarget } from "./fields.ts";

/** RETURNING is dropped, since a preview shows the rows. So is IF EXISTS, since a change must do something. */
export function parsePostgresWrite(text: string): Write {
  const node = open(parseStatement(text));
  switch (node.type) {
    case "InsertStmt":
      return toInsert(node.body);
    case "UpdateStmt":
      return {
        kind: "update",
        target: toTarget(node.body.relation),
        set: toAssignments(node.body.targetList),
        picked: toPicked(node.body, node.body.fromClause),
      };
    case "DeleteStmt":
      return {
        kind: "delete",
        target: toTarget(node.body.relation),
        picked: toPicked(node.body, node.body.usingClause),
      };
    case "CreateStmt":
      return definitions.toCreateTable(node.body);
    case "CreateTableAsStmt":
      return definitions.toCreateTableAs(node.body);
    case "ViewStmt":
      return definitions.toCreateView(node.body);
    case "IndexStmt":
      return definitions.toCreateIndex(node.body);
    case "AlterTableStmt":
      return definitions.toAlterTable(node.body);
    case "RenameStmt":
      return definitions.toRename(node.body);
    case "DropStmt":
      return definitions.toDrop(node.body);
    case "SelectStmt":
      throw notAllowed("A SELECT that writes or locks");
    default:
      throw notAllowed(inWords(node.type.replace(/^Variable|Stmt$/g, "")).toUpperCase());
  }
}

function toInsert(node: Pg.InsertStmt): Insert {
  if (node.override && node.override !== "OVERRIDING_NOT_SET") {
    throw unsupported("OVERRIDING", "Leave the identity column out.");
  }
  if (usesDefault(node.selectStmt)) {
    throw unsupported("DEFAULT among VALUES", "Name the other columns, and leave that one out.");
  }
  return {
    kind: "insert",
    target: toTarget(node.relation),
    columns: (node.cols ?? []).map((column) => columnOf(expect("ResTarget", column))),
    rows: node.selectStmt && withCtes(toWith(node.withClause), toStatement(node.selectStmt)),
    upsert: node.onConflictClause && toUpsert(node.onConflictClause),
  };
}

function usesDefault(select: Pg.Node | undefined): boolean {
  const rows = (select && expect("SelectStmt", select).valuesLists) ?? [];
  return rows.flatMap(itemsOf).some((value) => "SetToDefault" in value);
}

function toUpsert({ infer, targetList, whereClause }: Pg.OnConflictClause): Upsert {
  if (infer?.conname || infer?.whereClause) {
    throw unnamedConflict();
  }
  const columns = (infer?.indexElems ?? []).map((element) => {
    const { name, collation, opclass } = expect("IndexElem", element);
    if (name === undefined || collation || opclass) {
      throw unnamedConflict();
    }
    return name;
  });
  return { columns, set: toAssignments(targetList), where: toOptional(whereClause) };
}

function toAssignments(nodes: Pg.Node[] = []): Assignment[] {
  return nodes.map((node) => {
    const target = expect("ResTarget", node);
    const value = target.val && "MultiAssignRef" in target.val ? partOf(target.val) : target.val;
    const isDefault = open(value).type === "SetToDefault";
    return { column: columnOf(target), value: isDefault ? undefined : toExpression(value) };
  });
}

function partOf(node: Pg.Node): Pg.Node | undefined {
  const { source, colno = 1, ncolumns } = expect("MultiAssignRef", node);
  const row = open(source);
  if (row.type !== "RowExpr" || row.body.args?.length !== ncolumns) {
    throw severalAtOnce();
  }
  return row.body.args?.[colno - 1];
}

function columnOf(target: Pg.ResTarget): string {
  checkFields(target, "A column to write", ["name", "val"]);
  return target.name ?? "";
}

function toPicked(node: Pg.UpdateStmt | Pg.DeleteStmt, others: Pg.Node[] | undefined): Picked {
  return pickedRows(toTarget(node.relation), {
    ...toWith(node.withClause),
    others: toFromList(others),
    where: toOptional(node.whereClause),
  });
}

function toWith(node: Pg.WithClause | undefined): With {
  return {
    ctes: (node?.ctes ?? []).map((cte) => toCte(expect("CommonTableExpr", cte))),
    recursive: node?.recursive ?? false,
  };
}
