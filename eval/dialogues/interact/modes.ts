import { budgetFor } from "../../../agents/agent/actions.ts";
import { MAX_TURNS } from "../../../agents/agent/session.ts";
import type { Answer } from "../../../core/answer.ts";
import type { RunConfig } from "../../asking/config.ts";
import type { Message } from "../ask.ts";
import type { SubTask, Task } from "./tasks.ts";

export const DEFAULT_PATIENCE = 3;

/** The most that `ask` takes for one question. The protocol's own limit is kept here. */
const MAX_CLARIFY = 10;

const MAX_EVIDENCE_LENGTH = 8_000;

/** In tenths, so that sums are exact. A row for each sub-task: at the first submission, and at a later one. */
const REWARD_TENTHS = {
  "c-Interact": [
    [7, 5],
    [3, 2],
  ],
  "a-Interact": [
    [7, 7],
    [3, 3],
  ],
};

export type ModeName = keyof typeof REWARD_TENTHS;

/** How one sub-task has gone so far. */
export interface Progress {
  passed: boolean;
  questions: number;
  submissions: number;
}

/** The limits of one task as it is played. */
export interface Mode {
  /** What the next message allows the system, or undefined when it may do no more. */
  terms(subTask: SubTask, progress: Progress): Omit<Message, "question"> | undefined;
  /** Takes note of the system's answer and, if that asked something, of the user's reply. */
  record(answer: Answer, reply?: string): void;
}

export function modeName({ preset }: RunConfig): ModeName {
  return preset === "agent" ? "a-Interact" : "c-Interact";
}

export function openMode(config: RunConfig, task: Task, patience: number): Mode {
  return modeName(config) === "a-Interact"
    ? agentMode(config, budgetFor(task.subTasks[0]?.critical ?? 0, patience))
    : conversationMode(patience);
}

export function rewardTenths(mode: ModeName, subTasks: Progress[]): number {
  return subTasks.reduce((sum, { passed, submissions }, at) => {
    const earned = REWARD_TENTHS[mode][at]?.[submissions > 1 ? 1 : 0] ?? 0;
    return sum + (passed ? earned : 0);
  }, 0);
}

/** Questions up to a limit, one submission, and one more to debug it. Submitting takes no question's turn. */
function conversationMode(patience: number): Mode {
  const told: string[] = [];
  let evidence: string | undefined;
  return {
    terms({ critical }, { questions, submissions }) {
      const mayAsk = submissions === 0 && questions < critical + patience;
      return submissions < 2 ? { clarify: mayAsk ? MAX_CLARIFY : 0, evidence } : undefined;
    },
    record({ message }, reply) {
      if (reply !== undefined) {
        told.push(`${message} ${reply}`);
      }
      // The benchmark's system has the whole dialogue before it. A conversation keeps replies for one question.
      const all = told.join("\n").slice(-MAX_EVIDENCE_LENGTH).toWellFormed();
      evidence = reply === undefined && all !== "" ? all : undefined;
    },
  };
}

/** One budget and one count of turns for the whole task, and as many submissions as they allow. */
function agentMode({ options }: RunConfig, total: number): Mode {
  let budget = total;
  let maxTurns = options?.agent?.maxTurns ?? MAX_TURNS;
  return {
    terms() {
      // Only the final submission overdraws the budget.
      const isOver = budget < 0 || maxTurns <= 0;
      const agent = { ...options?.agent, budget, maxTurns };
      return isOver ? undefined : { clarify: MAX_CLARIFY, options: { ...options, agent } };
    },
    record(answer) {
      // An answer with no budget is of a run that could not take a turn.
      budget = answer.budget === undefined ? -1 : answer.budget.total - answer.budget.spent;
      maxTurns -= answer.steps.filter(({ name }) => name === "agent").length;
    },
  };
}
