// PLACEHOLDER
import type { ResultSummary } from "../pool/summary.ts";
import type { RunContext } from "../step.ts";

export interface Doubt {
  kind: "join" | "inflated" | "division" | "ignored-value" | "empty" | "null";
  /** A sentence for the asker, and for the model that tries again. */
  reason: string;
}

/** Reasons to doubt a query that ran. No I/O. */
export function findDoubts(
  _ran: { sql: string; summary: ResultSummary },
  _context: Pick<RunContext, "question" | "database" | "briefing">,
): Doubt[] {
  return [];
}
