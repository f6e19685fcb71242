import type * as Ast from "sqlite3-parser";
import { foldCase } from "../../names.ts";
import { unsupported } from "../../refusals.ts";
import { toExpression, toOrderings } from "../../sqlite/expressions.ts";
import { toQuery } from "../../sqlite/queries.ts";
import type { TableReference, TypeName } from "../../tree.ts";
import { temporary } from "../refusals.ts";
import type {
  Alteration,
  ColumnDefinition,
  Constraint,
  CreateTable,
  Definition,
  Reference,
  ReferenceAction,
} from "../tree.ts";

const TABLE_OPTIONS: [CreateTable["options"][number], flag: number][] = [
  ["WITHOUT ROWID", 0x80],
  ["STRICT", 0x10000],
];

const ACTIONS: Record<Ast.RefAct, ReferenceAction> = {
  Cascade: "CASCADE",
  NoAction: "NO ACTION",
  Restrict: "RESTRICT",
  SetDefault: "SET DEFAULT",
  SetNull: "SET NULL",
};

export function toTarget({ dbName, objName, alias }: Ast.QualifiedName): TableReference {
  return { kind: "table", namespace: dbName?.text, name: objName.text, alias: alias?.text };
}

export function toCreateTable(node: Ast.CreateTableStmt, text: string): Definition {
  if (node.temporary) {
    throw temporary();
  }
  const { body } = node;
  const target = toTarget(node.tblName);
  if (body.type === "AsSelectCreateTableBody") {
    const query = toQuery(body.select, text);
    return { kind: "createFromQuery", object: "TABLE", target, columns: [], query };
  }
  return {
    kind: "createTable",
    target,
    columns: body.columns.map((column) => toColumn(column, text)),
    constraints: (body.constraints ?? []).map((constraint) => toNamed(constraint, text)),
    options: TABLE_OPTIONS.filter(([, flag]) => body.flags & flag).map(([option]) => option),
  };
}

export function toCreateView(node: Ast.CreateViewStmt, text: string): Definition {
  if (node.temporary) {
    throw temporary();
  }
  return {
    kind: "createFromQuery",
    object: "VIEW",
    target: toTarget(node.viewName),
    columns: namesOf(node.columns),
    query: toQuery(node.select, text),
  };
}

export function toCreateIndex(node: Ast.CreateIndexStmt, text: string): Definition {
  const { namespace, name } = toTarget(node.idxName);
  return {
    kind: "createIndex",
    name,
    target: { kind: "table", namespace, name: node.tblName.text },
    unique: node.unique,
    keys: toOrderings(node.columns, text),
    where: node.whereClause && toExpression(node.whereClause, text),
  };
}

export function toAlterTable(node: Ast.AlterTableStmt, text: string): Definition {
  const actions = [toAlteration(node.body, text)];
  return { kind: "alterTable", target: toTarget(node.tblName), actions };
}

function toAlteration(node: Ast.AlterTableBody, text: string): Alteration {
  switch (node.type) {
    case "RenameToAlterTableBody":
      return { kind: "rename", to: node.name.text };
    case "RenameColumnAlterTableBody":
      return { kind: "renameColumn", column: node.old.text, to: node.new.text };
    case "AddColumnAlterTableBody":
      return { kind: "addColumn", definition: toColumn(node.column, text) };
    case "DropColumnAlterTableBody":
      return { kind: "dropColumn", column: node.column.text };
    case "SetColumnNotNullAlterTableBody":
      checkNoResolution(node.onConflict);
      return { kind: "setNotNull", column: node.column.text, notNull: true };
    case "DropColumnNotNullAlterTableBody":
      return { kind: "setNotNull", column: node.column.text, notNull: false };
    case "AddConstraintAlterTableBody":
      return { kind: "addConstraint", constraint: toNamed(node.constraint, text) };
    case "DropConstraintAlterTableBody":
      return { kind: "dropConstraint", name: node.name.text };
  }
}

function toColumn(node: Ast.ColumnDefinition, text: string): ColumnDefinition {
  return {
    name: node.colName.text,
    type: toType(node.colType),
    constraints: node.constraints.map((constraint) => toNamed(constraint, text)),
  };
}

function toType(node: Ast.Type | undefined): TypeName {
  const size = node?.size;
  const sizes = size?.type === "TypeSizeTypeSize" ? [size.size1, size.size2] : [size?.size];
  const modifiers = sizes.map((each) =>
    each?.type === "NumericLiteral" ? Number(each.value) : NaN,
  );
  return { name: node?.name ?? "", modifiers: modifiers.filter(Number.isSafeInteger) };
}

function toNamed(
  { name, constraint }: Ast.NamedColumnConstraint | Ast.NamedTableConstraint,
  text: string,
): Constraint {
  checkNoResolution("conflictClause" in constraint ? constraint.conflictClause : undefined);
  return { ...toConstraint(constraint, text), name: name?.text };
}

function toConstraint(node: Ast.ColumnConstraint | Ast.TableConstraint, text: string): Constraint {
  switch (node.type) {
    case "NotNullColumnConstraint":
      return { kind: "null", allowed: node.nullable };
    case "DefaultColumnConstraint":
      return { kind: "default", value: toExpression(node.expr, text) };
    case "CheckColumnConstraint":
    case "CheckTableConstraint":
      return { kind: "check", value: toExpression(node.expr, text) };
    case "GeneratedColumnConstraint": {
      const stored = foldCase(node.typ?.name ?? "") === "stored";
      return { kind: "generated", value: toExpression(node.expr, text), stored };
    }
    case "CollateColumnConstraint":
      return { kind: "collate", collation: node.collationName.text };
    case "PrimaryKeyColumnConstraint":
      return { kind: "primaryKey", columns: [], autoincrement: node.autoIncrement };
    case "PrimaryKeyTableConstraint":
      return {
        kind: "primaryKey",
        columns: toKey(node.columns, text),
        autoincrement: node.autoIncrement,
      };
    case "UniqueColumnConstraint":
      return { kind: "unique", columns: [] };
    case "UniqueTableConstraint":
      return { kind: "unique", columns: toKey(node.columns, text) };
    case "ForeignKeyColumnConstraint":
    case "ForeignKeyTableConstraint":
      return toReference(node);
    case "DeferColumnConstraint":
      throw unsupported("DEFERRABLE");
  }
}

function toKey(columns: readonly Ast.SortedColumn[], text: string): string[] {
  return toOrderings(columns, text).map(({ value }) => {
    if (value.kind !== "column") {
      throw unsupported("An expression in a key", "Create a unique index on it.");
    }
    return value.name;
  });
}

function toReference(
  node: Ast.ForeignKeyColumnConstraint | Ast.ForeignKeyTableConstraint,
): Reference {
  if (node.deferClause?.deferrable) {
    throw unsupported("DEFERRABLE");
  }
  const { tblName, columns, args } = node.clause;
  const actionOn = (type: Ast.RefArg["type"]): ReferenceAction | undefined => {
    const arg = args.find((each) => each.type === type);
    return arg && "action" in arg ? ACTIONS[arg.action] : undefined;
  };
  return {
    kind: "reference",
    columns: namesOf("columns" in node ? node.columns : []),
    table: { kind: "table", name: tblName.text },
    to: namesOf(columns),
    onDelete: actionOn("OnDeleteRefArg"),
    onUpdate: actionOn("OnUpdateRefArg"),
  };
}

function namesOf(columns: readonly Ast.IndexedColumn[] = []): string[] {
  return columns.map(({ colName }) => colName.text);
}

function checkNoResolution(resolution: Ast.ResolveType | undefined): void {
  if (resolution !== undefined) {
    throw unsupported("ON CONFLICT in a constraint", "Leave it out.");
  }
}
