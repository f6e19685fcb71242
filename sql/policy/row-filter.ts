import type { Dialect, Schema, Table } from "../../core/schema.ts";
import { queryOf, selectAllFrom } from "../build.ts";
import { checkQuery } from "../guard.ts";
import { nameKey } from "../names.ts";
import { type Resolution, resolve } from "../resolve.ts";
import type { Expression, Node, Query, Select } from "../tree.ts";
import { transform } from "../walk.ts";
import { numberOf } from "./claims.ts";
import { parseCondition } from "./parse-condition.ts";
import { checkPitfalls, type Neighbours } from "./pitfalls.ts";
import { storedTable, substituteTables } from "./substitute.ts";

const TRUTH_TESTS = new Set(["IS", "IS NOT", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]);

/** `SELECT * FROM table WHERE filter`. */
export function rowsOf(table: Table, filter: Expression | undefined, dialect: Dialect): Query {
  return queryOf({ ...selectAllFrom(storedTable(table, dialect)), where: filter });
}

/**
 * Makes a rule's `where` into a closed condition: its subqueries read other tables through their own
 * filters, and no name in it can be captured by a query that is later put around it.
 */
export function compileFilter(
  text: string,
  table: Table,
  schema: Schema,
  neighbours: Neighbours,
): Expression {
  const { dialect } = schema;
  const written = rowsOf(table, parseCondition(text, dialect), dialect);
  checkQuery(written, schema);

  const query = pinLooseNames(written, resolve(written, schema), dialect);
  const resolution = resolve(query, schema);
  const own = selectIn(query).from;
  checkPitfalls(selectIn(query), resolution, neighbours);

  const closed = substituteTables(query, resolution, dialect, (other, mention) => {
    const filter = mention === own ? undefined : neighbours.filterOf(other);
    return filter && rowsOf(other, filter, dialect);
  });
  checkQuery(closed, schema);
  return selectIn(closed).where as Expression;
}

/** A filter for a statement that calls its table `qualifier`. */
export function requalify(
  filter: Expression,
  table: Table,
  qualifier: string,
  schema: Schema,
): Expression {
  const { dialect } = schema;
  const query = rowsOf(table, filter, dialect);
  const { meanings, relations } = resolve(query, schema);
  // A table of that name within the filter would take the qualified columns for its own.
  const clashes = (name: string | undefined): boolean =>
    name !== undefined && nameKey(name, dialect) === nameKey(qualifier, dialect);
  const inner = clashes("tabiya_inner") ? "tabiya_other" : "tabiya_inner";

  return transform(filter, (node, original): Node => {
    if (node.kind === "column" || node.kind === "star") {
      const meaning = meanings.get(node);
      const owner = meaning?.kind === "field" ? meaning.field : meaning;
      if (owner && "relation" in owner && owner.relation.node === selectIn(query).from) {
        return { ...node, namespace: undefined, table: qualifier };
      }
      return clashes(node.table) ? { ...node, namespace: undefined, table: inner } : node;
    }
    const isClashingSource = clashes(
      (relations as Map<Node, { name?: string }>).get(original)?.name,
    );
    return isClashingSource ? ({ ...node, alias: inner } as Node) : node;
  });
}

/**
 * SQLite reads TRUE and FALSE as columns wherever an outer query has one of that name, and PostgreSQL
 * does the same with a table's bare name. Whoever writes the outer query could then change the filter.
 */
function pinLooseNames(query: Query, { meanings }: Resolution, dialect: Dialect): Query {
  const isLoose = (node: Expression): boolean =>
    dialect === "sqlite" && node.kind === "boolean" && !meanings.has(node);

  return transform(query, (node, original): Node => {
    if (node.kind === "boolean" && isLoose(node)) {
      return numberOf(Number(node.value));
    }
    if (node.kind === "binary" && original.kind === "binary" && TRUTH_TESTS.has(node.operator)) {
      // 2 IS TRUE, though it is not 1.
      const not = (operand: Expression): Expression => ({
        kind: "unary",
        operator: "NOT",
        operand,
      });
      return isLoose(original.right) ? { ...node, left: not(not(node.left)) } : node;
    }
    if (node.kind === "column" && meanings.get(node)?.kind === "row") {
      return { kind: "star", table: node.name };
    }
    return node;
  });
}

function selectIn({ body }: Query): Select {
  return body as Select;
}
