import { type Doubt, findDoubts } from "../../../agents/doubts/doubts.ts";
import { summarize } from "../../../agents/pool/summary.ts";
import { isSqlFault } from "../../../core/errors.ts";
import type { Tally } from "./tally.ts";
import type { Context } from "./view.ts";

/** Counts a query that runs under `row`, with each kind of doubt that it raises. */
export async function tallyDoubts(
  sql: string,
  context: Context,
  tally: Tally,
  row: string,
): Promise<void> {
  let doubts: Doubt[];
  try {
    const summary = await summarize(await context.database.execute(sql));
    doubts = findDoubts({ sql, summary }, context);
  } catch (error) {
    if (isSqlFault(error)) {
      return;
    }
    throw error;
  }
  tally.add(row, "queries");
  for (const { kind, reason } of new Map(doubts.map((doubt) => [doubt.kind, doubt])).values()) {
    tally.add(row, kind, `${reason} | ${context.question.text} | ${sql}`);
  }
  if (doubts.length > 0) {
    tally.add(row, "any");
  }
}
