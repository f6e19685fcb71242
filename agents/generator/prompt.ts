import type { ChatMessage } from "../../core/model.ts";
import type { Dialect } from "../../core/schema.ts";
import {
  DIALECT_NAMES,
  fenced,
  fillTemplate,
  type Prompt,
  type PromptInputs,
  paragraphs,
  questionText,
  turnText,
} from "../prompt-text.ts";

/** A way to ask for a query. */
export interface Method {
  instructions: string[];
  example?: string;
}

export const OUTRIGHT: Method = { instructions: ["Reply with the query in one ```sql block."] };

export const WRITE_RULE =
  "Only if asked to change the data or the tables, write one INSERT, UPDATE, DELETE, CREATE, ALTER or DROP instead. A person approves it first.";

export function generationPrompt({ instructions, example = "" }: Method): Prompt {
  return (inputs) => {
    const { dialect, schema, question, brief, template, writable } = inputs;
    if (template !== undefined) {
      return [{ role: "user", content: fillTemplate(template, inputs) }];
    }

    const rules = [
      `You answer questions about a ${DIALECT_NAMES[dialect]} database by writing one SELECT query.`,
      ...(writable ? [WRITE_RULE] : []),
      "Use only the tables and columns below. Select only what the question asks for.",
      "Copy names and values from the question as they are written; never translate them.",
      ...instructions,
    ];
    return [
      { role: "system", content: paragraphs(rules.join("\n"), brief ? "" : example, schema) },
      ...earlierTurns(inputs),
      { role: "user", content: `${questionText(question)}\n${closingText(dialect)}` },
    ];
  };
}

/** Without this last line, a small model tends to answer in prose. */
export function closingText(dialect: Dialect): string {
  return `Write the ${DIALECT_NAMES[dialect]} query that answers it.`;
}

export function earlierTurns({ dialect, question }: PromptInputs): ChatMessage[] {
  return question.history.flatMap((turn): ChatMessage[] => [
    { role: "user", content: `${questionText({ text: turnText(turn) })}\n${closingText(dialect)}` },
    { role: "assistant", content: fenced(turn.sql) },
  ]);
}
