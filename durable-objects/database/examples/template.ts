import { yearsIn } from "../../../agents/recall/dates.ts";
import type { VerifiedQuery } from "../../../core/examples.ts";
import type { Schema } from "../../../core/schema.ts";
import { type Constant, type Filter, filtersIn, isConstant, textOf } from "../../../sql/filters.ts";
import type { Query } from "../../../sql/tree.ts";
import { transform, walk } from "../../../sql/walk.ts";
import { placesOf, tidy } from "./wording.ts";

/** A value that the question names once, and that the SQL uses only to filter by. */
export interface Slot {
  text: string;
  filters: Filter[];
  start: number;
  end: number;
}

/** A verified question with its values cut out. There is one more piece than there are slots. */
export interface Template {
  pieces: string[];
  slots: Slot[];
  /** True when the SQL filters by a value that the question does not name. */
  assumes: boolean;
}

export function templateOf(
  { question, sql }: VerifiedQuery,
  tree: Query,
  schema: Schema,
): Template {
  const wording = tidy(question);
  const isUnsaid = (text: string): boolean => placesOf(text, wording).length === 0;
  const all = filtersIn(tree, schema);
  const assumed = all.filter(({ constant }) => isUnsaid(textOf(constant)));
  // In `IN ('UK', 'Britain')`, or 2024 against the year before, the other value came from this one.
  const hasCompanion = (text: string, filters: Filter[]): boolean =>
    filters.some(({ column }) => assumed.some((other) => other.column === column)) ||
    (yearsIn(text).length > 0 && yearsIn(sql).some(isUnsaid));

  const exact = all.filter(({ like }) => like === undefined);
  const texts = new Set(exact.map(({ constant }) => textOf(constant)));

  const found = [...texts].flatMap((text) => {
    const filters = exact.filter(({ constant }) => textOf(constant) === text);
    const [place, ...others] = placesOf(text, wording);
    const standsAlone = !usesElsewhere(tree, text, filters) && !hasCompanion(text, filters);
    const isSlot = place !== undefined && others.length === 0 && standsAlone;
    return isSlot ? [{ text, filters, ...place }] : [];
  });
  const slots = found
    .filter((slot) => !found.some((other) => other !== slot && overlap(slot, other)))
    .sort((a, b) => a.start - b.start);

  const starts = [0, ...slots.map(({ end }) => end)];
  const pieces = starts.map((start, index) => wording.slice(start, slots[index]?.start));
  return { pieces, slots, assumes: assumed.length > 0 };
}

/** What a question has in each slot, if it is the template's in every other word. */
export function readSlots({ pieces }: Template, question: string): string[] | undefined {
  const [first = "", ...rest] = pieces;
  if (rest.length === 0 || !same(question.slice(0, first.length), first)) {
    return undefined;
  }
  const texts: string[] = [];
  let left = question.slice(first.length);
  for (const [index, piece] of rest.entries()) {
    const isLast = index === rest.length - 1;
    const at = isLast
      ? left.length - piece.length
      : left.toLowerCase().indexOf(piece.toLowerCase(), 1);
    if (at < 1 || !same(left.slice(at, at + piece.length), piece)) {
      return undefined;
    }
    texts.push(left.slice(0, at));
    left = left.slice(at + piece.length);
  }
  return texts;
}

export function withConstants(tree: Query, constants: Map<Constant, Constant>): Query {
  return transform(
    tree,
    (node, original) => (isConstant(original) && constants.get(original)) || node,
  );
}

/** In `LIMIT 5`, a label or a column's name, the old value would stay and mislead. */
function usesElsewhere(tree: Query, text: string, filters: Filter[]): boolean {
  const own = new Set(filters.map(({ constant }) => constant));
  let isUsed = false;
  walk(tree, (node) => {
    const label = node.kind === "item" ? node.alias?.replaceAll("_", " ") : undefined;
    const other = isConstant(node) && !own.has(node) ? textOf(node) : label;
    isUsed ||= other !== undefined && placesOf(text, other).length > 0;
  });
  return isUsed;
}

function overlap(a: Slot, b: Slot): boolean {
  return a.start <= b.end && b.start <= a.end;
}

function same(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
