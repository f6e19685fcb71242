// PLACEHOLDER
import type { Clarification, Question, Turn } from "../../core/question.ts";
import type { Schema } from "../../core/schema.ts";

/** A question whose clarification awaits its reply. */
export interface Pending {
  question: Omit<Question, "history">;
  asked: string;
  clarification: Clarification;
}

/** The question that a message stands for: the pending one with this reply, or a new one. */
export function readMessage(message: Question, _pending: Pending | undefined): Question {
  return message;
}

/** The earlier turns that bear on a question. None, when it opens a new topic. */
export function turnsInPlay(question: Question, _schema: Schema): Turn[] {
  return question.history.slice(-4);
}
