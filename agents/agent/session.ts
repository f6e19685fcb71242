import type { KnowledgeEntry } from "../../core/knowledge.ts";
import type { Question } from "../../core/question.ts";
import { ACTIONS, type ActionName } from "./actions.ts";

const FORMAT = 1;

export const MAX_TURNS = 60;

const CHEAPEST = Math.min(...Object.values(ACTIONS).map(({ cost }) => cost));

/** One turn: what the model said, and what it was told. */
export interface Exchange {
  /** Absent when the turn came to nothing. */
  action?: ActionName;
  said: string;
  observed: string;
}

/** The agent's work on one question. It is stored after each turn, and kept for the next message. */
export interface Session {
  format: typeof FORMAT;
  /** `asking` waits for the user's reply to the last exchange. */
  stage: "acting" | "asking" | "over";
  total: number;
  /** Above `total` only after the final submission, which is allowed whatever is left. */
  spent: number;
  turnsLeft: number;
  /** Set once an action was unaffordable. */
  broke?: boolean;
  exchanges: Exchange[];
  /** What it learnt while on the conversation's earlier questions. */
  earlier: Exchange[];
  /** The definitions that it has read. */
  knowledge: KnowledgeEntry[];
  privateValues: boolean;
}

export interface Terms {
  budget: number;
  maxTurns: number;
  privateValues: boolean;
}

/** A reply resumes the carried session. Any other message starts one, with what that one learnt. */
export function openSession(carried: unknown, question: Question, terms: Terms): Session {
  const { budget, maxTurns, privateValues } = terms;
  // A transcript that was made while values could be shown may hold some.
  const last = isSession(carried) && carried.privateValues === privateValues ? carried : undefined;
  const reply = question.clarified?.at(-1)?.reply;
  const asked = last?.exchanges.at(-1);
  if (last?.stage === "asking" && asked !== undefined && reply !== undefined) {
    const answered = { ...asked, observed: `The user replies: ${reply}` };
    return { ...last, stage: "acting", exchanges: last.exchanges.with(-1, answered) };
  }

  const learnt = [...(last?.earlier ?? []), ...(last?.exchanges ?? [])].filter(
    ({ action, observed }) => action !== undefined && observed !== "",
  );
  return {
    format: FORMAT,
    stage: "acting",
    total: budget,
    spent: 0,
    turnsLeft: maxTurns,
    exchanges: [],
    earlier: learnt.slice(-MAX_TURNS),
    knowledge: [],
    privateValues,
  };
}

export function remaining({ total, spent }: Session): number {
  return total - spent;
}

/** True when nothing but a submission can come of the next turn. */
export function mustSubmit(session: Session): boolean {
  return session.broke === true || remaining(session) < CHEAPEST || session.turnsLeft === 1;
}

/** The session after one more turn, which is charged for its action if it had one. */
export function afterTurn(session: Session, exchange: Exchange): Session {
  const spent = session.spent + (exchange.action ? ACTIONS[exchange.action].cost : 0);
  const turnsLeft = session.turnsLeft - 1;
  const wasFinal = spent > session.total;
  return {
    ...session,
    stage: wasFinal || turnsLeft === 0 ? "over" : "acting",
    spent,
    turnsLeft,
    exchanges: [...session.exchanges, exchange],
  };
}

export function isSession(value: unknown): value is Session {
  return typeof value === "object" && (value as Partial<Session> | null)?.format === FORMAT;
}
