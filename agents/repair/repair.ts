// PLACEHOLDER
import type { Repair, UnmatchedValue } from "../../core/answer.ts";
import type { RunContext } from "../step.ts";

export interface Repaired {
  /** The text as it was given, when nothing was repaired. */
  sql: string;
  repairs: Repair[];
  unmatched: UnmatchedValue[];
}

/** Mends a model's SQL with no model. What it cannot read, such as a write, comes back unchanged. */
export async function repair(
  sql: string,
  _context: Pick<RunContext, "question" | "database" | "briefing">,
): Promise<Repaired> {
  return { sql, repairs: [], unmatched: [] };
}
