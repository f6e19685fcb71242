import { fieldOf } from "../../../sql/repair/equalities.ts";
import type { Resolution } from "../../../sql/resolve.ts";
import type { Node, Query } from "../../../sql/tree.ts";
import { transform } from "../../../sql/walk.ts";

/** Spoils one node, or gives nothing if it does not apply there. */
type Fault = (node: Node, resolution: Resolution, texts: Set<Node>) => Node | undefined;

function inText(spoil: (text: string) => string): Fault {
  return (node, _, texts) =>
    node.kind === "string" && texts.has(node) && spoil(node.value) !== node.value
      ? { ...node, value: spoil(node.value) }
      : undefined;
}

const swapLetters = (text: string): string => text.replace(/([a-z])([a-z])([a-z]{2})/, "$2$1$3");
const dropLetter = (text: string): string => text.replace(/([a-z]{2})[a-z]([a-z])/, "$1$2");

export const FAULTS: Record<string, Fault> = {
  "value in lower case": inText((text) => text.toLowerCase()),
  "value without spaces": inText((text) => text.replaceAll(" ", "")),
  "value with letters swapped": inText(swapLetters),
  "value with a letter dropped": inText(dropLetter),

  "column on another alias"(node, resolution) {
    const own = node.kind === "column" ? fieldOf(node, resolution) : undefined;
    const other = [...resolution.relations.values()].find(
      ({ name, fields }) =>
        name !== own?.relation.name && fields.every(({ key }) => key !== own?.key),
    );
    return node.kind === "column" && node.table && other
      ? { ...node, table: other.name }
      : undefined;
  },

  "column with a letter dropped": (node) =>
    node.kind === "column" && dropLetter(node.name) !== node.name
      ? { ...node, name: dropLetter(node.name) }
      : undefined,

  "column without its alias": (node) =>
    node.kind === "column" && node.table ? { ...node, table: undefined } : undefined,

  "table with an s added or dropped": (node) =>
    node.kind === "table"
      ? { ...node, name: /s$/i.test(node.name) ? node.name.slice(0, -1) : `${node.name}s` }
      : undefined,
};

/** The query with a fault at the first node that can take it, or the query itself. */
export function spoil(query: Query, fault: (node: Node) => Node | undefined): Query {
  let isSpoilt = false;
  return transform(query, (node) => {
    const spoilt = isSpoilt ? undefined : fault(node);
    isSpoilt ||= spoilt !== undefined;
    return spoilt ?? node;
  });
}
