import { qualifiedName, type Schema } from "../../core/schema.ts";
import { tooLarge } from "../limits.ts";
import { quoted, unsupported } from "../refusals.ts";
import { resolve } from "../resolve.ts";
import type { Node, Query } from "../tree.ts";
import { childrenOf, walk } from "../walk.ts";
import type { Grant } from "./grants.ts";
import { computedOnce, standInFor } from "./stand-in.ts";
import { substituteTables } from "./substitute.ts";
import { isRestricted } from "./visible-schema.ts";

/** Each mention repeats a filter, with its claims. */
const MAX_MENTIONS = 200;

/** Makes a query on the `visible` schema read only what is granted, when run on the whole database. */
export function restrictQuery(tree: Query, visible: Schema, grants: Map<string, Grant>): Query {
  const { dialect } = visible;
  if (dialect === "sqlite") {
    checkAliases(tree);
  }
  const repeated = new Set(repeatedTables(tree, false));
  let mentions = 0;

  return substituteTables(tree, resolve(tree, visible), dialect, (table, mention) => {
    const grant = grants.get(qualifiedName(table)) as Grant;
    if (!isRestricted(grant)) {
      return undefined;
    }
    if (++mentions > MAX_MENTIONS) {
      throw tooLarge(`names tables more than ${MAX_MENTIONS} times`);
    }
    const standIn = standInFor(grant, dialect);
    return grant.filter && repeated.has(mention) ? computedOnce(standIn) : standIn;
  });
}

/** SQLite would read a TRUE or FALSE within a view as the alias, which could undo the view's WHERE. */
function checkAliases(tree: Query): void {
  walk(tree, (node) => {
    if (node.kind === "item" && /^(?:true|false)$/i.test(node.alias ?? "")) {
      throw unsupported(`The alias ${quoted(node.alias ?? "")}`, "Choose another.");
    }
  });
}

/** The mentions of tables that may be read once for each row of something else. */
function repeatedTables(node: Node, isRepeated: boolean): Node[] {
  if (node.kind === "table") {
    return isRepeated ? [node] : [];
  }
  const repeats =
    ["subquery", "inQuery", "quantified"].includes(node.kind) ||
    (node.kind === "derived" && node.lateral === true) ||
    (node.kind === "query" && node.recursive);
  return childrenOf(node).flatMap((child) => repeatedTables(child, isRepeated || repeats));
}
