import type { Column, Example, Table } from "../../client/index.ts";
import { namesThings } from "../result/cells.ts";
import { spoken } from "../ui/words.ts";

const MAX_SUGGESTIONS = 6;
const MAX_VERIFIED = 4;
const MAX_GROUPS = 20;

/** Figures that it makes sense to add up. Any other is averaged. */
const ADDITIVE = /\b(amount|total|revenue|sales|quantity|qty|units|profit|spend|count)\b/;

const PROSE = /\b(comment|note|description|remark|text|body)s?$/;

/** First questions, with no model: the newest verified ones, then some that the largest tables can answer. */
export function suggestQuestions(tables: Table[], examples: Example[]): string[] {
  const verified = examples
    .filter(({ broken, evidence }) => broken === null && evidence === undefined)
    .slice(-MAX_VERIFIED)
    .map(({ question }) => question);

  const byTable = tables
    .filter(({ rows }) => rows > 0)
    .toSorted((a, b) => b.rows - a.rows)
    .slice(0, MAX_SUGGESTIONS)
    .map(questionsAbout);
  const inTurns = [0, 1, 2, 3].flatMap((turn) => byTable.flatMap((list) => list[turn] ?? []));
  return [...new Set([...verified, ...inTurns])].slice(0, MAX_SUGGESTIONS);
}

function questionsAbout(table: Table): string[] {
  const keys = [...table.primaryKey, ...table.foreignKeys.flatMap(({ columns }) => columns)];
  const columns = table.columns.filter(({ name }) => !keys.includes(name) && !namesThings(name));
  const [figure, group, date] = [isFigure, isGroup, isDate].map((fits) => {
    const column = columns.find(fits);
    return column && spoken(column.name);
  });

  const name = spoken(table.name);
  const isPlural = name.endsWith("s");
  const things = isPlural ? name : `${name} rows`;
  const hasOneDate = columns.filter(isDate).length === 1;
  const summed = figure && ADDITIVE.test(figure) ? "sum of" : "average";
  return [
    figure && group && `What is the ${summed} ${figure} by ${group} in ${name}?`,
    group && `How many ${things} are there by ${group}?`,
    date && `How many ${things} are there per month${hasOneDate ? "" : `, going by “${date}”`}?`,
    figure && `Which five ${things} have the highest ${figure}?`,
    `How many ${things} are there?`,
  ].filter((question): question is string => Boolean(question));
}

function isFigure(column: Column): boolean {
  return /int\b|integer|real|numeric|decimal|double|float/i.test(column.type) && !isDate(column);
}

function isDate({ type, profile }: Column): boolean {
  return /date|timestamp/i.test(type) || profile?.dateFormat !== undefined;
}

function isGroup(column: Column): boolean {
  const { distinct = 0, rowsRead = 0 } = column.profile ?? {};
  const repeats = distinct > 1 && distinct <= MAX_GROUPS && distinct < rowsRead;
  return repeats && !PROSE.test(spoken(column.name)) && !isFigure(column) && !isDate(column);
}
