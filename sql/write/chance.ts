import type { Schema } from "../../core/schema.ts";
import { unsupported } from "../refusals.ts";
import { type Resolution, resolve } from "../resolve.ts";
import type { Node, Query, QueryBody } from "../tree.ts";
import { childrenOf, walk } from "../walk.ts";

const RANDOM = /^(?:random|randomblob|gen_random_uuid)$/;

/**
 * The places of a query's columns that hold nothing random. A random value is drawn again on approval,
 * and only the rest is compared. Chance anywhere else would pick other rows each time, and is refused.
 */
export function steadyColumns(query: Query, schema: Schema): number[] {
  const resolution = resolve(query, schema);
  const rows = valuesOf(query, resolution);
  const values = new Set(rows.flat());
  walk(query, (node) => {
    if (isRandomCall(node)) {
      throw unsupported(
        "Choosing rows at random, which no preview could show,",
        "Use a random function only in a value that is written.",
      );
    }
    return values.has(node) ? "skip" : undefined;
  });
  const places = [...(resolution.outputs.get(query) ?? []).keys()];
  return places.filter((place) => !rows.some((row) => row[place] && isRandom(row[place])));
}

/** What gives each column, for each select or row of VALUES that reaches the result. */
function valuesOf(body: QueryBody, resolution: Resolution): (Node | undefined)[][] {
  switch (body.kind) {
    case "query":
      return valuesOf(body.body, resolution);
    case "compound":
      return [...valuesOf(body.left, resolution), ...valuesOf(body.right, resolution)];
    case "values":
      return body.rows.map((row) => row.items);
    case "select":
      return [(resolution.outputs.get(body) ?? []).map(({ item }) => item)];
  }
}

function isRandom(node: Node): boolean {
  return isRandomCall(node) || childrenOf(node).some(isRandom);
}

function isRandomCall(node: Node): boolean {
  return node.kind === "call" && RANDOM.test(node.name);
}
