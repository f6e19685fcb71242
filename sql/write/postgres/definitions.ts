import type * as Pg from "libpg-query";
import { DIRECTIONS, NULLS } from "../../postgres/calls.ts";
import { toExpression, toOptional } from "../../postgres/expressions.ts";
import { toStatement } from "../../postgres/queries.ts";
import { expect, itemsOf, stringsOf } from "../../postgres/raw.ts";
import { toTypeName } from "../../postgres/types.ts";
import { unsupported } from "../../refusals.ts";
import type { Ordering } from "../../tree.ts";
import { notAllowed } from "../refusals.ts";
import type { Alteration, Definition, Drop } from "../tree.ts";
import { toColumn, toConstraint } from "./columns.ts";
import { checkFields, toTarget } from "./fields.ts";

const DROPPED: Partial<Record<Pg.ObjectType, Drop["object"]>> = {
  OBJECT_TABLE: "TABLE",
  OBJECT_VIEW: "VIEW",
  OBJECT_INDEX: "INDEX",
};

export function toCreateTable(node: Pg.CreateStmt): Definition {
  checkFields(node, "CREATE TABLE", ["relation", "tableElts", "if_not_exists"]);
  const elements = node.tableElts ?? [];
  const constraints = elements.filter((element) => "Constraint" in element);
  const columns = elements.filter((element) => !("Constraint" in element));
  return {
    kind: "createTable",
    target: toTarget(node.relation),
    columns: columns.map(toColumn),
    constraints: constraints.map(toConstraint),
    options: [],
  };
}

export function toCreateTableAs({ objtype, into = {}, query }: Pg.CreateTableAsStmt): Definition {
  checkIsTable("CREATE", objtype);
  checkFields(into, "CREATE TABLE", ["rel", "colNames"]);
  return {
    kind: "createFromQuery",
    object: "TABLE",
    target: toTarget(into.rel),
    columns: stringsOf(into.colNames),
    query: toStatement(query),
  };
}

export function toCreateView(node: Pg.ViewStmt): Definition {
  checkFields(node, "CREATE VIEW", ["view", "aliases", "query", "replace"]);
  return {
    kind: "createFromQuery",
    object: "VIEW",
    target: toTarget(node.view),
    columns: stringsOf(node.aliases),
    query: toStatement(node.query),
    replace: node.replace,
  };
}

export function toCreateIndex(node: Pg.IndexStmt): Definition {
  checkFields(node, "CREATE INDEX", [
    "idxname",
    "relation",
    "accessMethod",
    "indexParams",
    "whereClause",
    "unique",
    "if_not_exists",
  ]);
  return {
    kind: "createIndex",
    name: node.idxname,
    target: toTarget(node.relation),
    unique: node.unique ?? false,
    method: node.accessMethod,
    keys: (node.indexParams ?? []).map((key) => toIndexKey(expect("IndexElem", key))),
    where: toOptional(node.whereClause),
  };
}

function toIndexKey(node: Pg.IndexElem): Ordering {
  checkFields(node, "An index's column", ["name", "expr", "ordering", "nulls_ordering"]);
  return {
    kind: "ordering",
    value: node.name === undefined ? toExpression(node.expr) : { kind: "column", name: node.name },
    direction: node.ordering && DIRECTIONS[node.ordering],
    nulls: node.nulls_ordering && NULLS[node.nulls_ordering],
  };
}

export function toAlterTable({ objtype, relation, cmds = [] }: Pg.AlterTableStmt): Definition {
  checkIsTable("ALTER", objtype);
  const actions = cmds.map((command) => toAlteration(expect("AlterTableCmd", command)));
  return { kind: "alterTable", target: toTarget(relation), actions };
}

function toAlteration(node: Pg.AlterTableCmd): Alteration {
  const { subtype, name: column = "", def } = node;
  checkFields(node, "ALTER TABLE", ["subtype", "name", "def", "missing_ok", "newowner"]);
  switch (subtype) {
    case "AT_AddColumn":
      return { kind: "addColumn", definition: toColumn(def) };
    case "AT_DropColumn":
      return { kind: "dropColumn", column };
    case "AT_AlterColumnType": {
      const change = expect("ColumnDef", def);
      checkFields(change, "A new type", ["typeName", "raw_default"]);
      const using = toOptional(change.raw_default);
      return { kind: "setType", column, type: toTypeName(change.typeName), using };
    }
    case "AT_ColumnDefault":
      return { kind: "setDefault", column, value: toOptional(def) };
    case "AT_SetNotNull":
    case "AT_DropNotNull":
      return { kind: "setNotNull", column, notNull: subtype === "AT_SetNotNull" };
    case "AT_AddConstraint":
      return { kind: "addConstraint", constraint: toConstraint(def) };
    case "AT_DropConstraint":
      return { kind: "dropConstraint", name: column };
    default:
      throw unsupported("This form of ALTER TABLE", "Only columns and constraints can be altered.");
  }
}

export function toRename(node: Pg.RenameStmt): Definition {
  const { renameType, relationType, subname: column = "", newname: to = "" } = node;
  const isColumn = renameType === "OBJECT_COLUMN";
  checkIsTable("Renaming a", isColumn ? relationType : renameType);
  const action: Alteration = isColumn
    ? { kind: "renameColumn", column, to }
    : { kind: "rename", to };
  return { kind: "alterTable", target: toTarget(node.relation), actions: [action] };
}

export function toDrop(node: Pg.DropStmt): Definition {
  const object = node.removeType && DROPPED[node.removeType];
  if (object === undefined) {
    throw notAllowed(`DROP ${spell(node.removeType)}`);
  }
  checkFields(node, "DROP", ["objects", "removeType", "missing_ok"]);
  const [first, another] = node.objects ?? [];
  const [name = "", namespace, database] = stringsOf(itemsOf(first)).reverse();
  if (another || database !== undefined) {
    throw unsupported(another ? "Dropping several at once" : "A database name before a table");
  }
  return { kind: "drop", object, target: { kind: "table", namespace, name } };
}

function checkIsTable(verb: string, type: Pg.ObjectType | undefined): void {
  if (type !== "OBJECT_TABLE") {
    throw notAllowed(`${verb} ${spell(type)}`);
  }
}

function spell(type = ""): string {
  return type.replace("OBJECT_", "").replace("MATVIEW", "MATERIALIZED VIEW").replaceAll("_", " ");
}
