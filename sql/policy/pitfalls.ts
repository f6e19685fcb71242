import { qualifiedName, type Table } from "../../core/schema.ts";
import { invalid, quoted } from "../refusals.ts";
import type { Resolution } from "../resolve.ts";
import type { Node, Select } from "../tree.ts";
import { childrenOf, walk } from "../walk.ts";

/** Refuses the conditions that are valid SQL, look like a filter through a parent, and filter nothing. */
export function checkPitfalls(
  { from, where }: Select,
  { relations, outputs }: Resolution,
  isListed: (table: Table) => boolean,
): void {
  if (where === undefined) {
    return;
  }
  walk(where, (node) => {
    const selected = node.kind === "inQuery" ? (outputs.get(node.query) ?? []) : [];
    const own = selected.find(({ field }) => field !== undefined && field.relation.node === from);
    if (own) {
      throw invalid(
        `The subquery's table has no column ${quoted(own.name)}, so each row would be compared with itself. Select the parent's key.`,
      );
    }
  });

  const unlisted = [...relations.values()].find(({ table }) => table && !isListed(table))?.table;
  if (unlisted && onlyLinks(where)) {
    throw invalid(
      `The role does not list ${quoted(qualifiedName(unlisted))}, so the subquery would read all its rows. List that table with a where of its own, or filter it here by a claim.`,
    );
  }
}

/** True when a condition does no more than match columns with other tables' columns. */
function onlyLinks(node: Node): boolean {
  switch (node.kind) {
    case "column":
      return true;
    case "select":
      return (
        node.where?.kind !== "column" &&
        [node.from, node.where, node.having].every((part) => !part || onlyLinks(part))
      );
    case "binary":
      return node.operator === "="
        ? childrenOf(node).every(onlyLinks)
        : node.operator === "AND" &&
            childrenOf(node).every((part) => part.kind !== "column" && onlyLinks(part));
    case "inQuery":
      return !node.negated && childrenOf(node).every(onlyLinks);
    case "query":
    case "subquery":
    case "table":
    case "join":
    case "row":
      return childrenOf(node).every(onlyLinks);
    default:
      return false;
  }
}
