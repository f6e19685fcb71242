import type { ErrorCode } from "../../core/errors.ts";
import type { Doubt } from "../doubts/doubts.ts";
import { looksLikeWrite } from "../literals.ts";
import type { RanCandidate, TriedCandidate } from "../step.ts";

/** Below this, the model thought some token of its query less likely than not. */
export const MIN_CERTAINTY = 0.5;

/** Failures that other SQL for the same question tends to avoid. A refusal or a spent budget would recur. */
const SLIPS: ErrorCode[] = [
  "no_sql",
  "sql_syntax",
  "sql_unknown_table",
  "sql_unknown_column",
  "sql_ambiguous_column",
  "sql_unsupported",
  "sql_failed",
];

/** Whether more candidates are worth their calls. A write is for a person to judge. */
export function isInDoubt(candidate: TriedCandidate, minCertainty: number): boolean {
  if (candidate.stage === "failed") {
    return SLIPS.includes(candidate.failure.code) && !looksLikeWrite(candidate.sql ?? "");
  }
  const { writes, doubts = [], unmatched = [], certainty = 1 } = candidate;
  return !writes && (doubts.length > 0 || unmatched.length > 0 || certainty < minCertainty);
}

/** The doubts about a query itself. An empty or NULL result may simply be the answer. */
export function flawsOf({ doubts = [] }: RanCandidate): Doubt[] {
  return doubts.filter(({ kind }) => kind !== "empty" && kind !== "null");
}
