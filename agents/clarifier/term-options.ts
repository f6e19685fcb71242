import type { Briefing } from "../../core/briefing.ts";
import type { Schema, Table } from "../../core/schema.ts";
import { areJoined, stemsIn, tablesNamed } from "../dialogue/words.ts";
import { columnLabel, isKey } from "./ambiguity.ts";
import { MEASURE } from "./terms.ts";

const MAX_ENTRIES = 3;
const MAX_TERM_OPTIONS = 4;

const NUMERIC = /int|real|num|dec|floa|doub|money/i;

const ENDS_IN_MEASURE = new RegExp(` ${MEASURE}$`, "i");

/** What an undefined term might come down to: entries that resemble it, then figures of its tables. */
export function termOptions(
  term: string,
  text: string,
  briefing: Briefing,
  schema: Schema,
): string[] {
  // "Rate" says nothing of which figures a churn rate rests on, and nor does the rest of the question.
  const subject = term.replace(ENDS_IN_MEASURE, "");
  const stems = stemsIn(subject);
  const overlap = (name: string): number => stemsIn(name).filter((it) => stems.includes(it)).length;
  const byOverlap = (a: string, b: string): number => overlap(b) - overlap(a);

  // What cites a missing term cannot be its meaning.
  const entries = briefing.knowledge.missing.includes(term)
    ? []
    : briefing.knowledge.entries.map(({ name }) => name).filter((name) => overlap(name) > 0);
  const named = tablesNamed(subject === term ? `${term} ${text}` : subject, schema);
  const nextDoor = schema.tables.filter((table) => named.some((other) => areJoined(table, other)));
  const figures = new Set([...named, ...nextDoor].flatMap(figuresOf));
  const others = schema.tables.flatMap(figuresOf).filter((label) => overlap(label) > 0);
  const columns = [...new Set([...figures, ...others])];
  return [...entries.sort(byOverlap).slice(0, MAX_ENTRIES), ...columns].slice(0, MAX_TERM_OPTIONS);
}

function figuresOf(table: Table): string[] {
  return table.columns
    .filter((column) => NUMERIC.test(column.type) && !isKey(table, column))
    .map((column) => columnLabel(table, column));
}
