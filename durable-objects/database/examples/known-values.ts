import { isSqlFault } from "../../../core/errors.ts";
import { fold } from "../../../core/fold.ts";
import { qualifiedName } from "../../../core/schema.ts";
import { type Constant, type Filter, probeSql } from "../../../sql/filters.ts";
import type { ScopedView } from "../access/scoped-view.ts";

const LOOKUP_LIMIT = 50;

/** Whether the caller's own rows hold a filter's constant. */
export async function holds(view: ScopedView, filter: Filter): Promise<boolean> {
  try {
    const sql = probeSql(filter, view.schema);
    return (await view.read({ sql, author: "caller", maxRows: 1 })).result.rows.length > 0;
  } catch (error) {
    if (isSqlFault(error)) {
      return false;
    }
    throw error;
  }
}

/** The one stored value that a text spells, but for case, accents and spacing. */
export async function knownValue(
  view: ScopedView,
  filter: Filter,
  text: string,
): Promise<Constant | undefined> {
  if (filter.constant.kind === "number") {
    const constant: Constant = { kind: "number", text };
    const isKnown = /^\d+(\.\d+)?$/.test(text) && (await holds(view, { ...filter, constant }));
    return isKnown ? constant : undefined;
  }

  const written: Constant = { kind: "string", value: text };
  if (await holds(view, { ...filter, constant: written })) {
    return written;
  }
  const [matches = []] = await view.searchValues([text], LOOKUP_LIMIT);
  const [only, ...others] = matches.filter(
    ({ table, column, value }) =>
      table === qualifiedName(filter.table) &&
      column === filter.column.name &&
      fold(value) === fold(text),
  );
  return only && others.length === 0 ? { kind: "string", value: only.value } : undefined;
}
