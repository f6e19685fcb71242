import type { Schema } from "../../../core/schema.ts";
import { type Filter, filtersIn, textOf } from "../../../sql/filters.ts";
import type { Node, Query } from "../../../sql/tree.ts";
import { childrenOf, walk } from "../../../sql/walk.ts";
import { placesOf } from "./wording.ts";

const DATE_FUNCTIONS = /^(?:date|datetime|time|julianday|unixepoch|strftime|date_\w+|to_char)$/;

/** The values that a verified query would tell an asker, beyond those in their own question. */
export interface Disclosure {
  /** These can be looked for in the asker's own rows. */
  filters: Filter[];
  /** True when it holds other text that may be a stored value, as in `lower(name) = 'acme'`. */
  opaque: boolean;
}

export function disclosureOf(tree: Query, schema: Schema, asked: string): Disclosure {
  const isNews = (text: string): boolean =>
    placesOf(text.replace(/^%|%$/g, ""), asked).length === 0;
  const filters = filtersIn(tree, schema);
  const explained = new Set<Node>(filters.map(({ constant }) => constant));

  let opaque = false;
  walk(tree, (node) => {
    for (const wording of wordingIn(node)) {
      explained.add(wording);
    }
    if (node.kind === "string" && !explained.has(node)) {
      opaque ||= /\p{L}/u.test(node.value) && isNews(node.value);
    }
  });
  return { filters: filters.filter(({ constant }) => isNews(textOf(constant))), opaque };
}

/** The children in whose place a text is a format, a span of time or a label. */
function wordingIn(node: Node): Node[] {
  if (node.kind === "call" && DATE_FUNCTIONS.test(node.name)) {
    return childrenOf(node);
  }
  if (node.kind === "cast" && node.type.name === "interval") {
    return [node.value];
  }
  if (node.kind === "when") {
    return [node.result];
  }
  return node.kind === "case" && node.otherwise ? [node.otherwise] : [];
}
