import { printQuery } from "../print.ts";
import type { DerivedTable, From, Query, Select, SelectItem } from "../tree.ts";
import type { Rows, Target } from "./target.ts";
import type { Picked } from "./tree.ts";

/** What tells rows apart in a PostgreSQL table with no primary key, for the length of a transaction. */
const ROW_ADDRESS = ["tableoid", "ctid"];

/**
 * Guards a read of the picked rows, and puts each row's key before its columns. The key may be one that
 * the author cannot name, such as a rowid, so nulls keep its place until their SQL has been checked.
 */
export function readWithKey(
  picked: Picked,
  name: string,
  target: Target,
): Rows & { key: string[] } {
  const key = target.key.length > 0 || target.dialect === "sqlite" ? target.key : ROW_ADDRESS;
  const blanks = key.map((): SelectItem => ({ kind: "item", value: { kind: "null" } }));
  const body = { ...picked.body, items: [...blanks, ...picked.body.items] };
  const { query, pinned, steady } = target.read({ ...picked, body });

  const select = pinned.body as Select;
  const isRestricted = firstSource(select.from as From).kind === "derived";
  const isSeen = key.every((column) => target.columns.includes(column));
  const isAdded = isRestricted && !isSeen;
  // A column that is added to a policy's subquery would show in PostgreSQL's reference to a whole row.
  if (key.length === 0 || (isAdded && target.dialect === "postgres")) {
    throw target.keyless();
  }

  const names = isAdded ? key.map((_, place) => `tabiya_key_${place}`) : key;
  const added = key.map((column, place) => ({ ...columnItem(column), alias: names[place] }));
  const keyed: Query = {
    ...pinned,
    body: {
      ...select,
      items: [
        ...names.map((column) => columnItem(column, name)),
        ...select.items.slice(key.length),
      ],
      from: isAdded ? addToFirstSource(select.from as From, added) : select.from,
    },
  };
  return {
    key,
    pinned: keyed,
    query: { ...query, sql: printQuery(keyed, target.dialect) },
    // The author sees the digest, so a key that is hidden from them stays out of it.
    steady: steady.filter((place) => !isAdded || place >= key.length),
  };
}

function columnItem(name: string, table?: string): SelectItem {
  return { kind: "item", value: { kind: "column", table, name } };
}

function firstSource(from: From): From {
  return from.kind === "join" ? firstSource(from.left) : from;
}

function addToFirstSource(from: From, items: SelectItem[]): From {
  if (from.kind === "join") {
    return { ...from, left: addToFirstSource(from.left, items) };
  }
  const standIn = from as DerivedTable;
  const select = standIn.query.body as Select;
  const body = { ...select, items: [...select.items, ...items] };
  return { ...standIn, query: { ...standIn.query, body } };
}
