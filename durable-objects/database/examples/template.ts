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
}

export function templateOf({ question }: VerifiedQuery, tree: Query, schema: Schema): Template {
  const wording = tidy(question);
  const exact = filtersIn(tree, schema).filter(({ like }) => like === undefined);
  const byText = Map.groupBy(exact, ({ constant }) => textOf(constant));

  const found = [...byText].flatMap(([text, filters]) => {
    const [place, ...others] = placesOf(text, wording);
    const isSlot =
      place !== undefined && others.length === 0 && !usesElsewhere(tree, text, filters);
    return isSlot ? [{ text, filters, ...place }] : [];
  });
  const slots = found
    .filter((slot) => !found.some((other) => other !== slot && overlap(slot, other)))
    .sort((a, b) => a.start - b.start);

  const starts = [0, ...slots.map(({ end }) => end)];
  const pieces = starts.map((start, index) => wording.slice(start, slots[index]?.start));
  return { pieces, slots };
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
