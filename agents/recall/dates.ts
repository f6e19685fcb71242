import type { Today } from "../../core/briefing.ts";
import type { VerifiedQuery } from "../../core/examples.ts";

const RELATIVE_WORD =
  /\b(?:today|tonight|yesterday|tomorrow|now|current(?:ly)?|recent(?:ly)?|ago|last|next|this|past|so far|to date|[ymq]td|overdue|upcoming)\b/i;

const ROW_LIMIT = /\b(?:limit|offset)\s+\d+/gi;
const NUMBER = /(?<![\p{L}\d_.])\d+/gu;
const YEAR = /(?<![\d.])(?:19|20)\d\d(?!\d)/g;
const CALENDAR_NAME =
  /'(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}'/gi;

/** What arithmetic uses, whatever the date. */
const TIMELESS_NUMBERS = new Set(["0", "1", "100"]);

const formats = new Map<string, Intl.DateTimeFormat>();

export function today(now: Date, timezone: string): Today {
  // Canadian English writes dates as YYYY-MM-DD.
  const format = formats.get(timezone) ?? new Intl.DateTimeFormat("en-CA", { timeZone: timezone });
  formats.set(timezone, format);
  return { date: format.format(now), timezone };
}

/**
 * Whether the same question could need other SQL tomorrow. In any language, SQL that has worked out
 * a date holds a number or a name that the question does not. It errs towards yes.
 */
export function dependsOnDate(question: string, sql: string): boolean {
  const asked = question.toLowerCase();
  const given = new Set(asked.match(NUMBER));
  const numbers = sql.replace(ROW_LIMIT, "").match(NUMBER) ?? [];
  const names = sql.match(CALENDAR_NAME) ?? [];
  return (
    RELATIVE_WORD.test(question) ||
    numbers.some((number) => !given.has(number) && !TIMELESS_NUMBERS.has(number)) ||
    names.some((name) => !asked.includes(name.slice(1, -1).toLowerCase()))
  );
}

/**
 * Whether a verified query has a date worked out into it. A year that the tenant wrote may well be
 * meant for good, as in "since the launch". One that a model wrote came from that day's date.
 */
export function isDated({ question, sql, source }: VerifiedQuery): boolean {
  const hasOwnYear = (sql.match(YEAR) ?? []).some((year) => !question.includes(year));
  return hasOwnYear && (source === "feedback" || RELATIVE_WORD.test(question));
}
