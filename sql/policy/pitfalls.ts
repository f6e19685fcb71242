import { qualifiedName, type Table } from "../../core/schema.ts";
import { invalid, quoted } from "../refusals.ts";
import type { Field, Resolution } from "../resolve.ts";
import type { Expression, Node, Select } from "../tree.ts";
import { childrenOf } from "../walk.ts";

/** Refuses the conditions that are valid SQL, look like a filter through a parent, and filter nothing. */
export function checkPitfalls(
  { from, where }: Select,
  { relations, outputs, meanings }: Resolution,
  isListed: (table: Table) => boolean,
): void {
  if (where === undefined) {
    return;
  }
  const isOwn = (field: Field | undefined): boolean => field?.relation.node === from;
  const isOwnColumn = (node: Expression): boolean => {
    const meaning = meanings.get(node);
    return meaning?.kind === "field" && isOwn(meaning.field);
  };
  for (const node of nodesIn(where)) {
    const selectsOwn =
      node.kind === "inQuery" && outputs.get(node.query)?.some(({ field }) => isOwn(field));
    const joinsOwn =
      node.kind === "query" &&
      nodesIn(node).some(
        (part) =>
          part.kind === "binary" &&
          part.operator === "=" &&
          isOwnColumn(part.left) &&
          isOwnColumn(part.right),
      );
    if (selectsOwn || joinsOwn) {
      throw invalid(
        "A subquery compares each row with itself: its own table lacks a column that it names. Qualify its columns with their tables.",
      );
    }
  }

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

function nodesIn(node: Node): Node[] {
  return [node, ...childrenOf(node).flatMap(nodesIn)];
}
