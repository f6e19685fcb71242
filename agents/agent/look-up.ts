import type { KnowledgeEntry } from "../../core/knowledge.ts";
import { qualifiedName, type Schema } from "../../core/schema.ts";
import { estimateTokens } from "../../core/tokens.ts";
import { nearest } from "../../sql/nearest.ts";
import { fitPrompt } from "../prompt-budget.ts";
import { described, oneLine } from "../schema/column-note.ts";
import { schemaInPlay } from "../schema/in-play.ts";
import type { RunContext } from "../step.ts";
import type { ActionName } from "./actions.ts";

export interface Found {
  text: string;
  /** The entries that the text defines. */
  knowledge?: KnowledgeEntry[];
}

/** `room` is the tokens that the text should keep to. */
type LookUp = (input: string, context: RunContext, room: number) => Promise<Found>;

const NO_KNOWLEDGE = "No terms are defined.";

/** The actions that read what is known about the database, as far as the caller may see it. */
export const LOOK_UPS = {
  async get_schema(_, context, room) {
    // Descriptions have actions, and a price, of their own.
    const style = context.database.privateValues ? "plain" : "annotated";
    const view = schemaInPlay({ pool: [], described: [] }, context, style);
    const { messages } = await fitPrompt(
      ({ schema }) => [{ role: "user", content: schema }],
      view,
      { room },
      context,
    );
    return { text: messages[0]?.content || "There are no tables." };
  },

  async get_column_meaning(input, { database }) {
    const columns = columnsIn(database.schema);
    const wanted = bare(input).replace(/\s*[,|.]\s*/g, ".");
    const found = columns.filter(({ name }) => `.${bare(name)}`.endsWith(`.${wanted}`));
    return { text: found.length > 0 ? found.map(meaningLine).join("\n") : none(input, columns) };
  },

  async get_all_column_meanings(_, { database }) {
    const lines = columnsIn(database.schema)
      .filter(({ meaning }) => meaning)
      .map(meaningLine);
    return { text: lines.join("\n") || "No column has a description." };
  },

  async list_knowledge(_, { database }) {
    const names = (await database.knowledge()).map(({ name }) => oneLine(name));
    return { text: names.join("\n") || NO_KNOWLEDGE };
  },

  async get_definition(input, { database }) {
    const entries = await database.knowledge();
    const entry =
      entries.find(({ name }) => bare(name) === bare(input)) ??
      entries.find((other) => otherNames(other).some((name) => bare(name) === bare(input)));
    return entry ? { text: entryLine(entry), knowledge: [entry] } : { text: none(input, entries) };
  },

  async get_all_definitions(_, { database }, room) {
    const entries = await database.knowledge();
    let used = 0;
    const shown = entries.filter((entry) => {
      used += estimateTokens(entryLine(entry)) + 1;
      return used <= room * 0.9;
    });
    const more = entries.length - shown.length;
    const lines = [...shown.map(entryLine), ...(more > 0 ? [`${more} more did not fit.`] : [])];
    return { text: lines.join("\n") || NO_KNOWLEDGE, knowledge: shown };
  },
} satisfies Partial<Record<ActionName, LookUp>>;

interface NamedColumn {
  name: string;
  meaning?: string;
}

function columnsIn({ tables }: Schema): NamedColumn[] {
  return tables.flatMap((table) =>
    table.columns.map((column) => ({
      name: `${qualifiedName(table)}.${column.name}`,
      meaning: described(column.description),
    })),
  );
}

function meaningLine({ name, meaning }: NamedColumn): string {
  return `${oneLine(name)}: ${meaning || "It has no description."}`;
}

function entryLine({ name, definition, sql, uses = [] }: KnowledgeEntry): string {
  const parts = [
    `${name}: ${definition}`,
    sql && `In SQL: ${sql}`,
    uses.length > 0 && `Builds on: ${uses.join(", ")}`,
  ];
  return oneLine(parts.filter(Boolean).join(" "));
}

/** Its synonyms, and both halves of a name such as "Gross Margin (GM)". */
function otherNames({ name, synonyms = [] }: KnowledgeEntry): string[] {
  return [...synonyms, ...name.split(/[()]/).filter((part) => part.trim() !== "")];
}

function none(input: string, known: { name: string }[]): string {
  const near = nearest(input, known);
  return `Nothing has that name.${near ? ` The nearest is ${oneLine(near.name)}.` : ""}`;
}

function bare(name: string): string {
  return name
    .replace(/["'`<>]/g, "")
    .trim()
    .toLowerCase();
}
