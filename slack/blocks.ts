import type { AnyMessageBlock, Button } from "slack-web-api-client";
import { z } from "zod";
import { tableLines } from "./table.ts";
import { literal, plainText } from "./text.ts";

const MAX_SECTION_LENGTH = 3_000;
const MAX_LABEL_LENGTH = 75;

export interface Message {
  /** For notifications. Slack parses it, so it holds only Tabiya's own words. */
  text: string;
  blocks: AnyMessageBlock[];
}

/** What a button carries. Buttons outlive releases, so a field never changes its meaning. */
export const buttonSchema = z.object({
  thread: z.string(),
  answer: z.string(),
  does: z.enum(["sql", "up", "down", "approve", "pick"]),
  /** The number of a clarification's option, from 1. */
  option: z.int().optional(),
});

export type ButtonValue = z.infer<typeof buttonSchema>;

export function button(label: string, value: ButtonValue): Button {
  return {
    type: "button",
    text: plainText(label, MAX_LABEL_LENGTH),
    action_id: `${value.does}${value.option ?? ""}`,
    value: JSON.stringify(value),
  };
}

export function paragraph(text: string, maxLength = MAX_SECTION_LENGTH): AnyMessageBlock {
  return { type: "section", text: plainText(text, maxLength) };
}

export function smallPrint(text: string, maxLength = 600): AnyMessageBlock {
  return { type: "context", elements: [plainText(text, maxLength)] };
}

export function code(text: string, maxLength: number): AnyMessageBlock {
  const elements = [{ type: "text" as const, text: literal(text, maxLength) }];
  return { type: "rich_text", elements: [{ type: "rich_text_preformatted", elements }] };
}

/** A message of Tabiya's own words, and perhaps a `detail` that is anybody's. */
export function notice(text: string, detail?: string): Message {
  return { text, blocks: [paragraph(detail === undefined ? text : `${text} ${detail}`)] };
}

/** The same message in the oldest kinds of block, for where Slack refuses the newer ones. */
export function simplified({ text, blocks }: Message): Message {
  return { text, blocks: blocks.flatMap(simplifiedBlock) };
}

function simplifiedBlock(block: AnyMessageBlock): AnyMessageBlock[] {
  if (block.type === "table") {
    return tableLines(block).map((line) => paragraph(line));
  }
  if (block.type === "rich_text") {
    const parts = block.elements.flatMap(({ elements }): object[] => elements);
    return [paragraph(parts.map((part) => ("text" in part ? part.text : "")).join(""))];
  }
  return [block];
}
