import type { Briefing, Mention, Today } from "../../core/briefing.ts";
import type { KnowledgeEntry } from "../../core/knowledge.ts";
import type { Clarified, Turn } from "../../core/question.ts";
import { quoteText } from "../../sql/quote.ts";
import {
  clipped,
  DIALECT_NAMES,
  fenced,
  fillTemplate,
  type Prompt,
  type PromptInputs,
  paragraphs,
  questionText,
} from "../prompt-text.ts";
import { oneLine } from "../schema/column-note.ts";
import { closingText, earlierTurns, WRITE_RULE } from "./prompt.ts";

/** What is left of a mention and of a definition when room is short. */
const BRIEF = { matches: 2, definitionLength: 400 };

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/**
 * The prompt of `fast` and `auto`. The system message is the same for every question on a small
 * schema. `advice` comes last, so that candidates in different styles share all the rest.
 */
export function briefedPrompt(advice: string[] = []): Prompt {
  return (inputs) => {
    const { dialect, schema, question, template, writable } = inputs;
    if (template !== undefined) {
      return [{ role: "user", content: fillTemplate(template, withNotesAsEvidence(inputs)) }];
    }

    const rules = [
      `Answer each question with one ${DIALECT_NAMES[dialect]} SELECT on the tables below, in a \`\`\`sql block.`,
      ...(writable ? [WRITE_RULE] : []),
      "Select only what is asked for. Spell values as they are stored; never translate or replace them.",
      "Write relative dates as literals, counted from today.",
      "If the tables cannot answer it, reply UNANSWERABLE.",
    ];
    const request = [questionText(question), closingText(dialect), ...advice].join("\n");
    return [
      { role: "system", content: paragraphs(rules.join("\n"), schema) },
      ...earlierTurns(inputs),
      { role: "user", content: paragraphs(notesText(inputs), request) },
    ];
  };
}

/** A template has no other place for them. */
export function withNotesAsEvidence(inputs: PromptInputs): PromptInputs {
  const evidence = paragraphs(notesText(inputs), inputs.question.evidence ?? "");
  return { ...inputs, question: { ...inputs.question, evidence } };
}

function notesText({ briefing, question, brief }: PromptInputs): string {
  if (briefing === undefined) {
    return "";
  }
  const { mentions, examples, knowledge, today } = brief ? shortened(briefing) : briefing;
  return paragraphs(
    section("Stored values:", mentions.flatMap(valueLines)),
    section("Verified queries for similar questions:", examples.map(exampleText)),
    section("Definitions:", knowledge.entries.map(entryText)),
    section("The asker has explained:", (question.clarified ?? []).map(replyText)),
    todayText(today),
  );
}

function shortened({ mentions, knowledge, ...briefing }: Briefing): Briefing {
  const entries = knowledge.entries.map((entry) => ({
    ...entry,
    definition: clipped(entry.definition, BRIEF.definitionLength),
  }));
  return {
    ...briefing,
    mentions: mentions.map(({ text, matches }) => ({
      text,
      matches: matches.slice(0, BRIEF.matches),
    })),
    examples: [],
    knowledge: { ...knowledge, entries },
  };
}

function section(heading: string, lines: string[]): string {
  return lines.length > 0 ? [heading, ...lines].join("\n") : "";
}

function valueLines({ text, matches }: Mention): string[] {
  return matches.map(({ table, column, value, score }) =>
    oneLine(`${table}.${column} = ${quoteText(value)}${score < 1 ? ` (resembles "${text}")` : ""}`),
  );
}

function exampleText({ question, sql }: Turn): string {
  return `${oneLine(question)}\n${fenced(sql)}`;
}

function entryText({ name, synonyms = [], definition, sql }: KnowledgeEntry): string {
  const names = synonyms.length > 0 ? `${name} (${synonyms.join(", ")})` : name;
  return `- ${names}: ${definition}${sql ? ` In SQL: ${sql}` : ""}`;
}

function replyText({ term, reply }: Clarified): string {
  return term ? `- "${term}": ${reply}` : `- ${reply}`;
}

function todayText({ date, timezone }: Today): string {
  return `Today is ${WEEKDAYS[new Date(date).getUTCDay()]} ${date} (${timezone}).`;
}
