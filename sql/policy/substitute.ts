import type { Dialect, Table } from "../../core/schema.ts";
import { nameKey } from "../names.ts";
import { quoted, unsupported } from "../refusals.ts";
import { withoutCollation } from "../resolve/output-names.ts";
import type { Relation, Resolution } from "../resolve.ts";
import type {
  ColumnReference,
  Cte,
  Node,
  Query,
  Select,
  SelectItem,
  Star,
  TableReference,
} from "../tree.ts";
import { transform } from "../walk.ts";
import { withDependentKeys } from "./group-keys.ts";

/** The subquery to read in place of one mention of a table, if it is not to be read as it is. */
export type StandIn = (table: Table, mention: Node) => Query | undefined;

/** A reference that no CTE can shadow. */
export function storedTable({ name, namespace }: Table, dialect: Dialect): TableReference {
  return {
    kind: "table",
    name,
    namespace: dialect === "sqlite" ? "main" : (namespace ?? "public"),
  };
}

/**
 * Puts subqueries in the place of tables, and mends what only a table can do: a rowid, a name qualified
 * by its schema, and grouping by a primary key. CTEs get names that no table has, so that an engine
 * which loses sight of one fails rather than read a table.
 */
export function substituteTables(
  root: Query,
  resolution: Resolution,
  dialect: Dialect,
  standIn: StandIn,
): Query {
  const standIns = new Map<Relation, Query>();
  for (const relation of resolution.relations.values()) {
    const query = relation.table && standIn(relation.table, relation.node);
    if (query) {
      standIns.set(relation, query);
    }
  }
  const regroup = withDependentKeys(root, resolution, dialect, (each) => standIns.has(each));
  const cteNames = new Map<Cte, string>();
  const results = new Set(resolution.outputs.get(root)?.map(({ item }) => item));

  function cteName(cte: Cte): string {
    const name = cteNames.get(cte) ?? `tabiya_with_${cteNames.size}`;
    cteNames.set(cte, name);
    return name;
  }

  function source(node: TableReference): Node {
    const relation = resolution.relations.get(node);
    const { alias, name, columnAliases } = node;
    const query = relation && standIns.get(relation);
    if (query) {
      return { kind: "derived", query, alias: alias ?? name, columnAliases };
    }
    if (relation?.table) {
      return { ...node, ...storedTable(relation.table, dialect) };
    }
    if (relation?.cte) {
      return { ...node, name: cteName(relation.cte), alias: alias ?? name };
    }
    throw new Error("A table was not resolved.");
  }

  function relationsCalled(wanted: string): Relation[] {
    return [...resolution.relations.values()].filter(
      ({ name }) => name !== undefined && nameKey(name, dialect) === nameKey(wanted, dialect),
    );
  }

  /** A subquery has no rowid, so its INTEGER PRIMARY KEY is read instead. */
  function keyForRowid(node: Node): ColumnReference | undefined {
    const meaning = node.kind === "column" ? resolution.meanings.get(node) : undefined;
    if (meaning?.kind !== "field") {
      return undefined;
    }
    const { relation, column } = meaning.field;
    if (!column || !standIns.has(relation) || !relation.hiddenFields.includes(meaning.field)) {
      return undefined;
    }
    const { name: table = "" } = relation;
    const wouldCapture = ({ fields, hiddenFields }: Relation): boolean =>
      hiddenFields[0]?.column === undefined &&
      fields.some(({ key }) => key === nameKey(column.name, dialect));
    if (relationsCalled(table).some(wouldCapture)) {
      throw sharedName(table);
    }
    return { kind: "column", table, name: column.name };
  }

  function withoutNamespace(node: ColumnReference | Star): Node {
    const { namespace, table = "" } = node;
    const namesakes = namespace === undefined ? [] : relationsCalled(table);
    if (!namesakes.some((relation) => standIns.has(relation))) {
      return node;
    }
    if (namesakes.some((relation) => relation.table !== namesakes[0]?.table)) {
      throw sharedName(table);
    }
    return { ...node, namespace: undefined };
  }

  /** An outer query knows a subquery's rowid by the name that was written. */
  function withRowidNamed(node: SelectItem, original: SelectItem): SelectItem {
    const value = withoutCollation(original.value);
    const isRenamed = value.kind === "column" && keyForRowid(value) && !results.has(original);
    return isRenamed ? { ...node, alias: node.alias ?? value.name } : node;
  }

  return transform(root, (node, original): Node => {
    switch (node.kind) {
      case "table":
        return source(node);
      case "cte":
        return { ...node, name: cteName(original as Cte) };
      case "column":
      case "star":
        return keyForRowid(node) ?? withoutNamespace(node);
      case "select":
        return regroup(node, original as Select);
      case "item":
        return withRowidNamed(node, original as SelectItem);
      default:
        return node;
    }
  });
}

function sharedName(name: string): Error {
  return unsupported(`Calling two tables ${quoted(name)}`, "Give each an alias of its own.");
}
