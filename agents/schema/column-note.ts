import type { Cell } from "../../core/result.ts";
import type { ValueMatch } from "../../core/retrieval.ts";
import type { Column, ColumnProfile } from "../../core/schema.ts";
import { quoteText } from "../../sql/quote.ts";

/**
 * `plain` is the declared schema. `annotated` adds descriptions, sample values and likely joins.
 * `compact` has fewer samples, and keys beside their columns.
 * `profiled` adds counts to `annotated`, as CHESS does. `frequent` lists the commonest values, as MAC-SQL does.
 */
export type SchemaStyle = "plain" | "annotated" | "compact" | "profiled" | "frequent";

/** A column with no more distinct values than this is a set of categories, and all are listed. */
const MAX_CATEGORIES = 8;
const SAMPLES = { annotated: 2, compact: 1, profiled: 3, frequent: 6 };
const MAX_SAMPLE_LENGTH = 40;
const MAX_DESCRIPTION_LENGTH = 300;

/** The comment beside a column. Values that match the question are shown in every style. */
export function columnNote(column: Column, style: SchemaStyle, matches: ValueMatch[]): string {
  const notes = [matchesNote(matches)];
  if (style !== "plain") {
    notes.push(described(column.description), valuesNote(column, SAMPLES[style]));
  }
  if (style === "profiled" && column.profile !== undefined) {
    notes.push(countsNote(column.profile));
  }
  if (style === "frequent" && column.profile?.nulls) {
    notes.push("has NULLs");
  }
  return notes.filter(Boolean).join("; ");
}

export function described(description: string | undefined): string | undefined {
  return description && oneLine(description).slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed();
}

/** Stored text must stay inside its comment. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ");
}

function matchesNote(matches: ValueMatch[]): string | undefined {
  const values = matches.map(({ value }) => literal(value));
  return values.length > 0 ? `holds ${values.join(", ")}` : undefined;
}

function valuesNote({ labels, profile }: Column, samples: number): string | undefined {
  if (labels !== undefined && labels.length <= MAX_CATEGORIES) {
    return `one of ${labels.map(literal).join(", ")}`;
  }
  if (profile?.dateFormat !== undefined) {
    return `dates as ${profile.dateFormat}`;
  }

  const values = (profile?.frequent ?? []).map(({ value }) => value).filter(isShortText);
  if (profile === undefined || values.length === 0) {
    return undefined;
  }
  const listsAll =
    profile.complete && values.length === profile.distinct && values.length <= MAX_CATEGORIES;
  return listsAll
    ? `one of ${values.map(literal).join(", ")}`
    : `such as ${values.slice(0, samples).map(literal).join(", ")}`;
}

/** Says nothing of a column that is unique and full, as keys are. */
function countsNote({ rowsRead, distinct, nulls }: ColumnProfile): string | undefined {
  if (distinct === rowsRead) {
    return undefined;
  }
  return `${distinct} distinct${nulls > 0 ? ` and ${nulls} NULL` : ""} in ${rowsRead}`;
}

function isShortText(value: Cell): value is string {
  return typeof value === "string" && value.length <= MAX_SAMPLE_LENGTH && value === oneLine(value);
}

function literal(value: string): string {
  return quoteText(oneLine(value));
}
