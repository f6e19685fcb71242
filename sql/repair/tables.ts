import type { Repair } from "../../core/answer.ts";
import type { Schema } from "../../core/schema.ts";
import { nameKey } from "../names.ts";
import { printName } from "../print.ts";
import type { Node, Query } from "../tree.ts";
import { transform, walk } from "../walk.ts";
import type { Mended } from "./mended.ts";
import { respelt } from "./names.ts";

/** Renames each unknown table that respells exactly one table or CTE, and the columns that it qualifies. */
export function mendTables(query: Query, { tables, dialect }: Schema): Mended {
  const key = (name: string): string => nameKey(name, dialect);
  const known: { name: string }[] = [...tables];
  const aliases = new Set<string>();
  const used = new Set<string>();
  walk(query, (node) => {
    if (node.kind === "cte") {
      known.push(node);
    } else if (node.kind === "table") {
      used.add(node.name);
    }
    if (node.kind !== "item" && "alias" in node && node.alias !== undefined) {
      aliases.add(key(node.alias));
    }
  });

  const renamed = new Map<string, string>();
  const repairs: Repair[] = [];
  for (const name of used) {
    const isKnown = known.some((table) => key(table.name) === key(name));
    const [meant, rival] = isKnown ? [] : respelt(name, known);
    if (meant && !rival) {
      renamed.set(key(name), meant.name);
      const [from, to] = [printName(name, dialect), printName(meant.name, dialect)];
      repairs.push({ kind: "table", from, to });
    }
  }

  const rename = (node: Node): Node => {
    if (node.kind === "table") {
      return { ...node, name: renamed.get(key(node.name)) ?? node.name };
    }
    const qualifies = node.kind === "column" || node.kind === "star";
    return qualifies && node.table !== undefined && !aliases.has(key(node.table))
      ? { ...node, table: renamed.get(key(node.table)) ?? node.table }
      : node;
  };
  return { query: renamed.size > 0 ? transform(query, rename) : query, repairs };
}
