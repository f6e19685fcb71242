import { qualifiedName, type Schema, type Table } from "../../core/schema.ts";
import { orDegrade } from "../degrade.ts";
import { stem } from "../likeness.ts";
import type { RunContext } from "../step.ts";
import { bridged } from "./bridges.ts";
import type { ColumnName, Selection } from "./selection.ts";

const RANKED_TABLES = 30;
const RANKED_COLUMNS = 100;

/** So many tables are in with their likely columns before any is in whole. */
const LEADING_TABLES = 8;
const FIRST_COLUMNS = 6;

const FIRST_TRY = 256;

/** What is known to matter, beside the question. */
export interface Leads {
  columns?: ColumnName[];
  /** SQL whose tables and columns should stay in view. */
  sql?: string[];
}

/**
 * A schema as parts, the most relevant first, so that any number of the first make a usable schema.
 * A table arrives in one part with its likeliest columns and its bridges. Other columns follow singly.
 */
export async function partsByRelevance(
  schema: Schema,
  context: RunContext,
  leads: Leads = {},
): Promise<Selection[]> {
  const { question } = context;
  const asked = [question.text, question.evidence ?? ""].join("\n").trim();
  const sql = [question.history.at(-1)?.sql ?? "", ...(leads.sql ?? [])].join("\n");
  const found = await search(asked, context);
  const likely = [...(leads.columns ?? []), ...found.columns];

  const tables = new Map(schema.tables.map((table) => [qualifiedName(table), table]));
  const namedIn = (text: string) => {
    const isNamed = mentions(text);
    return schema.tables.filter(({ name }) => isNamed(name)).map(qualifiedName);
  };
  const ranked = [
    ...namedIn(sql),
    ...found.tables,
    ...likely.map(({ table }) => table),
    ...namedIn(asked),
  ];
  const groups = bridged(schema, ranked);
  const placed = new Set(groups.flat());
  const unranked = [...tables.keys()].filter((name) => !placed.has(name)).map((name) => [name]);

  const isMentioned = mentions(`${asked}\n${sql}`);
  const likelyIn = (name: string): string[] => [
    ...new Set([
      ...columnNames(tables.get(name)).filter(isMentioned),
      ...likely.filter(({ table }) => table === name).map(({ column }) => column),
    ]),
  ];
  const allIn = (name: string): string[] => columnNames(tables.get(name));
  const core = (group: string[]): Selection =>
    group.map((name) => ({ name, columns: likelyIn(name).slice(0, FIRST_COLUMNS) }));

  const leading = groups.slice(0, LEADING_TABLES);
  const following = [...groups.slice(LEADING_TABLES), ...unranked];
  return [
    ...leading.map(core),
    ...singly(leading.flat(), likelyIn),
    ...singly(leading.flat(), allIn),
    ...following.flatMap((group) => [core(group), ...singly(group, allIn)]),
  ];
}

function singly(tables: string[], columnsIn: (table: string) => string[]): Selection[] {
  return tables.flatMap((name) => columnsIn(name).map((column) => [{ name, columns: [column] }]));
}

/** The most parts that `accept` takes, found by bisection. Empty when it refuses even the first. */
export function mostParts(
  parts: Selection[],
  accept: (selection: Selection) => boolean,
): Selection {
  let [low, high] = [0, parts.length];
  while (low < high) {
    // Trying many parts costs more than trying few, so the search grows from below.
    const count = Math.min(Math.ceil((low + high) / 2), 4 * low + FIRST_TRY);
    [low, high] = accept(parts.slice(0, count).flat()) ? [count, high] : [low, count - 1];
  }
  return parts.slice(0, low).flat();
}

async function search(
  text: string,
  { database, briefing, report }: RunContext,
): Promise<{ tables: string[]; columns: ColumnName[] }> {
  if (briefing?.tables !== undefined) {
    return { tables: briefing.tables, columns: briefing.columns };
  }
  const found = await orDegrade(report, () =>
    Promise.all([
      database.findTables(text, RANKED_TABLES),
      database.findColumns([text], RANKED_COLUMNS),
    ]),
  );
  return { tables: found?.[0] ?? [], columns: found?.[1].flat() ?? [] };
}

function columnNames(table: Table | undefined): string[] {
  return table?.columns.map(({ name }) => name) ?? [];
}

/** Whether a text holds a name's words, in order. This needs no index, so it works while one is built. */
function mentions(text: string): (name: string) => boolean {
  const words = spacedWords(text);
  return (name) => words.includes(spacedWords(name));
}

function spacedWords(text: string): string {
  const split = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase();
  const words = split.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return ` ${words.map(stem).join(" ")} `;
}
