import type { Answer } from "../../../core/answer.ts";
import type { Message } from "../ask.ts";
import type { Dialogue } from "./dialogues.ts";

export const HISTORY_CHOICES = ["with", "without", "both"] as const;

export type History = (typeof HISTORY_CHOICES)[number];

export type Reply = Pick<Answer, "status" | "sql" | "message" | "usage">;

/** A reply to each turn, in one conversation and in one each. */
export interface Replies {
  with?: Reply[];
  without?: Reply[];
}

/** The history is what Tabiya itself answered, never the gold. */
export async function playDialogue(
  { turns }: Dialogue,
  history: History,
  ask: (message: Message) => Promise<Answer>,
): Promise<Replies> {
  const together: Reply[] = [];
  const apart: Reply[] = [];
  let conversation: string | undefined;

  for (const { question } of turns) {
    // A first turn has no history, so both ways share its answer.
    const needsAlone = conversation === undefined || history !== "with";
    const alone = needsAlone ? await ask({ question, clarify: 0 }) : undefined;
    const followsUp = conversation !== undefined && history !== "without";
    const inContext = followsUp ? await ask({ question, conversation, clarify: 0 }) : alone;
    conversation ??= alone?.conversation;
    apart.push(...replyOf(alone));
    together.push(...replyOf(inContext));
  }
  return {
    with: history === "without" ? undefined : together,
    without: history === "with" ? undefined : apart,
  };
}

function replyOf(answer: Answer | undefined): Reply[] {
  if (answer === undefined) {
    return [];
  }
  const { status, sql, message, usage } = answer;
  return [{ status, sql, message, usage }];
}
