import type { Conclusion, UnmatchedValue } from "../core/answer.ts";
import type { Briefing } from "../core/briefing.ts";
import { APPROVAL_LIFETIME_MS } from "../core/change.ts";
import type { Failure } from "../core/errors.ts";
import { NO_ROWS, type Result } from "../core/result.ts";
import { confidenceIn, unmatchedText } from "./confidence.ts";
import type { RunState } from "./step.ts";

/** Reads the answer off a run's last state. Nothing that a model wrote reaches it but the SQL. */
export function conclude(state: RunState, briefing?: Briefing): Conclusion {
  const { ending, assumptions, budget, knowledge = briefing?.knowledge.entries } = state;
  if (ending !== undefined) {
    return { ...NO_ROWS, sql: null, code: null, ...ending, knowledge, budget };
  }
  return { ...concludeFrom(state), ...appraisal(state, briefing), assumptions, knowledge, budget };
}

/** What repair and the checks found in the winning read, in the presets that have them. */
function appraisal(
  { candidate: answer, pool, poll }: RunState,
  briefing?: Briefing,
): Partial<Conclusion> {
  const { candidate, revised } = pool.find(({ candidate }) => candidate.sql === answer?.sql) ?? {};
  if (answer?.stage !== "ran" || candidate?.stage !== "ran" || candidate.doubts === undefined) {
    return {};
  }
  const { repairs, unmatched = [] } = candidate;
  const mentions = briefing?.mentions ?? [];
  return {
    confidence: confidenceIn({ candidate, revised, poll, mentions }),
    repairs,
    unmatched,
    message: answerMessage(answer.result, unmatched),
  };
}

/** What to say beside rows, if anything. */
export function answerMessage({ rows }: Result, unmatched: UnmatchedValue[] = []): string | null {
  const sentences = unmatched.map((value) => {
    const offer = value.near.map((near) => `"${near}"`).join(" or ");
    return offer ? `${unmatchedText(value)} Did you mean ${offer}?` : unmatchedText(value);
  });
  return [...(rows.length === 0 ? ["No rows match."] : []), ...sentences].join(" ") || null;
}

function concludeFrom({ candidate }: RunState): Conclusion {
  if (candidate?.stage === "ran" && candidate.change !== undefined) {
    const expiresAt = new Date(Date.now() + APPROVAL_LIFETIME_MS).toISOString();
    const { kind, affectedRows, indirectRows } = candidate.change;
    const isIdle = kind !== "schema" && affectedRows === 0 && !indirectRows;
    return {
      ...NO_ROWS,
      status: "needs_approval",
      sql: candidate.sql,
      message: isIdle
        ? "No rows match, so this would change nothing."
        : "Nothing has changed yet. Approve this answer to apply it.",
      code: null,
      change: { ...candidate.change, state: "pending", expiresAt },
    };
  }
  if (candidate?.stage === "ran") {
    const message = answerMessage(candidate.result);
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
