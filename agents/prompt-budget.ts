import { TabiyaError } from "../core/errors.ts";
import type { ChatMessage } from "../core/model.ts";
import type { Schema } from "../core/schema.ts";
import { estimateTokens } from "../core/tokens.ts";
import { disclosed } from "./privacy.ts";
import type { Prompt } from "./prompt-text.ts";
import type { SchemaView } from "./schema/in-play.ts";
import { mostParts, partsByRelevance } from "./schema/relevance.ts";
import { columnsOf, narrow } from "./schema/selection.ts";
import { schemaText } from "./schema/text.ts";
import type { Question, RunContext } from "./step.ts";

/** What a chat template wraps around each message. */
const TOKENS_PER_MESSAGE = 8;

export interface Budget {
  /** Tokens that the prompt may take. */
  room: number;
  template?: string;
}

interface Fitted {
  messages: ChatMessage[];
  /** What the messages show. */
  schema: Schema;
}

export function promptTokens(messages: ChatMessage[]): number {
  return messages.reduce(
    (sum, { content }) => sum + estimateTokens(content) + TOKENS_PER_MESSAGE,
    0,
  );
}

/**
 * The fullest form of a prompt that fits. Worked examples go first, then annotations, then older
 * turns, then the least relevant columns and tables, and last the previous turn.
 */
export async function fitPrompt(
  prompt: Prompt,
  view: SchemaView,
  { room, template }: Budget,
  context: RunContext,
): Promise<Fitted> {
  const { view: shown, question, briefing } = disclosed(view, context);
  const { schema, style, values } = shown;
  const { report } = context;
  const fixed = {
    dialect: schema.dialect,
    briefing,
    writable: context.database.writable,
    template,
  };
  const write = (text: string, asked: Question, brief = true): ChatMessage[] =>
    prompt({ ...fixed, schema: text, question: asked, brief });
  const fits = (messages: ChatMessage[]): boolean => promptTokens(messages) <= room;

  const annotated = schemaText(schema, style, values);
  for (const brief of [false, true]) {
    const messages = write(annotated, question, brief);
    if (fits(messages)) {
      return { messages, schema };
    }
  }

  const plainText = (part: Schema): string => schemaText(part, "plain", values);
  const plain = plainText(schema);
  const fewestTurns = Math.min(1, question.history.length);
  for (let turns = question.history.length; turns >= fewestTurns; turns--) {
    const messages = write(plain, withLast(turns, question));
    if (fits(messages)) {
      report.note("To fit the model's context, the prompt leaves out annotations or older turns.");
      return { messages, schema };
    }
  }

  const bare = write("", withLast(0, question));
  const parts = fits(bare) ? await partsByRelevance(schema, context, view.leads) : [];
  for (const asked of [withLast(1, question), withLast(0, question)]) {
    const selection = mostParts(parts, (some) =>
      fits(write(plainText(narrow(schema, some)), asked)),
    );
    if (selection.length > 0) {
      const pruned = narrow(schema, selection);
      report.note(`To fit the model's context, the prompt shows ${shareText(pruned, schema)}.`);
      return { messages: write(plainText(pruned), asked), schema: pruned };
    }
  }
  const shortest = write(plainText(narrow(schema, parts[0] ?? [])), withLast(0, question));
  throw tooLong(promptTokens(shortest), room);
}

export function shareText(part: Schema, whole: Schema): string {
  const columns = `${columnsOf(part).length} of ${columnsOf(whole).length} columns`;
  return `${part.tables.length} of ${whole.tables.length} tables and ${columns}`;
}

function withLast(turns: number, question: Question): Question {
  return { ...question, history: turns === 0 ? [] : question.history.slice(-turns) };
}

function tooLong(needed: number, room: number): TabiyaError {
  return new TabiyaError(
    "prompt_too_long",
    `At its shortest the prompt needs about ${needed} tokens, and the model's context has room for ${room}. ` +
      "Shorten the question, or raise TABIYA_MODEL_CONTEXT if the model allows it.",
  );
}
