import type * as Pg from "libpg-query";
import { toExpression } from "../../postgres/expressions.ts";
import { builtInName, expect, stringsOf } from "../../postgres/raw.ts";
import { toTypeName } from "../../postgres/types.ts";
import { unsupported } from "../../refusals.ts";
import type { ColumnDefinition, Constraint, ReferenceAction } from "../tree.ts";
import { checkFields, toTarget } from "./fields.ts";

/** NO ACTION, the default, is left out. */
const ACTIONS: Record<string, ReferenceAction> = {
  c: "CASCADE",
  d: "SET DEFAULT",
  n: "SET NULL",
  r: "RESTRICT",
};

const CONSTRAINT_FIELDS: (keyof Pg.Constraint)[] = [
  "contype",
  "conname",
  "is_enforced",
  "initially_valid",
  "raw_expr",
  "generated_when",
  "generated_kind",
  "keys",
  "pktable",
  "fk_attrs",
  "pk_attrs",
  "fk_matchtype",
  "fk_upd_action",
  "fk_del_action",
];

export function toColumn(wrapped: Pg.Node | undefined): ColumnDefinition {
  const node = expect("ColumnDef", wrapped);
  checkFields(node, "A column", ["colname", "typeName", "is_local", "constraints", "collClause"]);
  const constraints = (node.constraints ?? []).map(toConstraint);
  if (node.collClause) {
    constraints.unshift({ kind: "collate", collation: builtInName(node.collClause.collname) });
  }
  return { name: node.colname ?? "", type: toTypeName(node.typeName), constraints };
}

export function toConstraint(wrapped: Pg.Node | undefined): Constraint {
  const node = expect("Constraint", wrapped);
  checkFields(node, "A constraint", CONSTRAINT_FIELDS);
  return { ...toUnnamed(node), name: node.conname };
}

function toUnnamed(node: Pg.Constraint): Constraint {
  switch (node.contype) {
    case "CONSTR_NULL":
    case "CONSTR_NOTNULL":
      return { kind: "null", allowed: node.contype === "CONSTR_NULL" };
    case "CONSTR_DEFAULT":
      return { kind: "default", value: toExpression(node.raw_expr) };
    case "CONSTR_CHECK":
      return { kind: "check", value: toExpression(node.raw_expr) };
    case "CONSTR_GENERATED":
      return {
        kind: "generated",
        value: toExpression(node.raw_expr),
        stored: node.generated_kind === "s",
      };
    case "CONSTR_IDENTITY":
      return { kind: "identity", always: node.generated_when === "a" };
    case "CONSTR_PRIMARY":
      return { kind: "primaryKey", columns: stringsOf(node.keys) };
    case "CONSTR_UNIQUE":
      return { kind: "unique", columns: stringsOf(node.keys) };
    case "CONSTR_FOREIGN":
      if (node.fk_matchtype !== "s") {
        throw unsupported("MATCH FULL");
      }
      return {
        kind: "reference",
        columns: stringsOf(node.fk_attrs),
        table: toTarget(node.pktable),
        to: stringsOf(node.pk_attrs),
        onDelete: ACTIONS[node.fk_del_action ?? ""],
        onUpdate: ACTIONS[node.fk_upd_action ?? ""],
      };
    default:
      throw unsupported("An exclusion or deferrable constraint");
  }
}
