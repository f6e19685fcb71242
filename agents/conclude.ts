import type { Conclusion } from "../core/answer.ts";
import type { Briefing } from "../core/briefing.ts";
import { APPROVAL_LIFETIME_MS } from "../core/change.ts";
import type { Failure } from "../core/errors.ts";
import { NO_ROWS } from "../core/result.ts";
import type { RunState } from "./step.ts";

/** Reads the answer off a run's last state. Nothing that a model wrote reaches it but the SQL. */
export function conclude(state: RunState, briefing?: Briefing): Conclusion {
  const { ending, assumptions } = state;
  const knowledge = briefing?.knowledge.entries;
  if (ending !== undefined) {
    return { ...NO_ROWS, sql: null, code: null, ...ending, knowledge };
  }
  return { ...concludeFrom(state), assumptions, knowledge };
}

function concludeFrom({ candidate }: RunState): Conclusion {
  if (candidate?.stage === "ran" && candidate.change !== undefined) {
    const expiresAt = new Date(Date.now() + APPROVAL_LIFETIME_MS).toISOString();
    return {
      ...NO_ROWS,
      status: "needs_approval",
      sql: candidate.sql,
      message: "Nothing has changed yet. Approve this answer to apply it.",
      code: null,
      change: { ...candidate.change, state: "pending", expiresAt },
    };
  }
  if (candidate?.stage === "ran") {
    const message = candidate.result.rows.length === 0 ? "No rows match." : null;
    return { status: "answered", sql: candidate.sql, message, code: null, ...candidate.result };
  }
  if (candidate === undefined) {
    throw new Error("A preset must generate a candidate and execute it.");
  }
  return failedWith(candidate.failure, candidate.sql);
}

export function failedWith({ code, message }: Failure, sql: string | null): Conclusion {
  return { status: "failed", sql, message, code, ...NO_ROWS };
}
