import type { Schema } from "../core/schema.ts";
import type { CheckedQuery, CheckedTable } from "../core/source.ts";
import { checkColumns } from "./guard/columns.ts";
import { checkCteReach } from "./guard/cte-reach.ts";
import { pinNames } from "./guard/pin.ts";
import { checkPlacement } from "./guard/placement.ts";
import { mendQuotedWords } from "./guard/quoted-words.ts";
import { checkVocabulary } from "./guard/vocabulary.ts";
import { parseQuery } from "./parse.ts";
import { printQuery } from "./print.ts";
import { type Resolution, resolve } from "./resolve.ts";
import type { Query } from "./tree.ts";

export interface GuardOptions {
  /** A model's double-quoted text is mended where it is plainly text. A caller's, the default, never is. */
  author?: "model" | "caller";
}

export interface Guarded {
  query: CheckedQuery;
  /** The SQL to show beside the rows: as written, unless the guard changed its meaning. */
  shown: string;
}

/** Passes one read of known tables, columns and functions. Throws a `sql_*` error for anything else. */
export function guard(text: string, schema: Schema, options: GuardOptions = {}): Guarded {
  const parsed = parseQuery(text, schema.dialect);
  const mended = options.author === "model" ? mendQuotedWords(parsed, schema) : parsed;
  const query = checkQuery(mended, schema);
  return { query, shown: mended === parsed ? text.trim() : query.sql };
}

/** The guard, for a tree that `parseQuery` made and that may have been rewritten since. */
export function checkQuery(tree: Query, schema: Schema): CheckedQuery {
  return checkTree(tree, schema).query;
}

/** As `checkQuery`, with the tree that was printed. */
export function checkTree(tree: Query, schema: Schema): { query: CheckedQuery; pinned: Query } {
  const resolution = resolve(tree, schema);
  checkVocabulary(tree, schema);
  checkColumns(resolution, schema);
  checkPlacement(tree, resolution, schema.dialect);
  if (schema.dialect === "sqlite") {
    checkCteReach(tree, resolution);
  }

  const pinned = pinNames(tree, resolution, schema);
  const columns = (resolution.outputs.get(tree) ?? []).map((output) => output.name);
  const sql = printQuery(pinned, schema.dialect);
  return { query: { sql, columns, tables: tablesIn(resolution) } as CheckedQuery, pinned };
}

function tablesIn({ relations }: Resolution): CheckedTable[] {
  const tables = new Set([...relations.values()].flatMap(({ table }) => table ?? []));
  return [...tables].map(({ name, namespace, columns }) => ({
    name,
    namespace,
    columns: columns.map((column) => column.name),
  }));
}
