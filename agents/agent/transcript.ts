import { TabiyaError } from "../../core/errors.ts";
import type { ChatMessage } from "../../core/model.ts";
import { estimateTokens } from "../../core/tokens.ts";
import { promptTokens } from "../prompt-budget.ts";
import { clipped } from "../prompt-text.ts";
import type { RunContext } from "../step.ts";
import { agentMessages } from "./prompt.ts";
import type { Exchange, Session } from "./session.ts";

/** The fullest prompt that fits. What the agent can best do without goes first. */
export function fitTranscript(session: Session, room: number, context: RunContext): ChatMessage[] {
  const { question } = context;
  const write = (kept: Set<Exchange>, turns: number): ChatMessage[] =>
    agentMessages(
      session,
      {
        earlier: session.earlier.filter((exchange) => kept.has(exchange)),
        exchanges: session.exchanges.filter((exchange) => kept.has(exchange)),
      },
      {
        ...context,
        question: { ...question, history: turns ? question.history.slice(-turns) : [] },
      },
    );

  const kept = new Set<Exchange>();
  let turns = 0;
  const fits = (): boolean => promptTokens(write(kept, turns)) <= room;
  if (!fits()) {
    throw new TabiyaError(
      "prompt_too_long",
      `The agent's rules and the question need more than the ${room} tokens that the model has room for. ` +
        "Shorten the question, or raise TABIYA_MODEL_CONTEXT if the model allows it.",
    );
  }
  const keepIfRoom = (exchanges: Exchange[]): void => {
    for (const exchange of exchanges) {
      if (!kept.has(exchange) && kept.add(exchange) && !fits()) {
        kept.delete(exchange);
      }
    }
  };
  const recallIfRoom = (most: number): void => {
    const before = turns;
    turns = most;
    turns = fits() ? most : before;
  };

  const newestFirst = [...session.earlier, ...session.exchanges].reverse();
  keepIfRoom(session.exchanges.slice(-1));
  keepIfRoom(session.exchanges.filter(({ action }) => action === "ask"));
  recallIfRoom(1);
  keepIfRoom(newestFirst.filter(({ action }) => action === "get_schema").slice(0, 1));
  keepIfRoom(newestFirst.filter(({ action }) => action !== undefined));
  recallIfRoom(question.history.length);
  keepIfRoom(newestFirst);

  if (kept.size < newestFirst.length) {
    context.report.note("To fit the model's context, the prompt leaves out some earlier turns.");
  }
  return write(kept, turns);
}

/** A text, cut with a mark if it would take more than so many tokens. */
export function withinTokens(text: string, tokens: number): string {
  let kept = text;
  for (let size = estimateTokens(kept); size > tokens; size = estimateTokens(kept)) {
    kept = clipped(kept, Math.max(0, Math.floor((kept.length * tokens) / size) - 2));
  }
  return kept;
}
