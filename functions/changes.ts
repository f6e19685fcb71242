import type { Answer } from "../core/answer.ts";
import type { Change, ChangeEntry } from "../core/change.ts";
import { unwrap } from "../core/outcome.ts";
import type { Caller } from "../core/view.ts";
import type { Database } from "../durable-objects/database/database.ts";

const VERBS = { insert: "written to", update: "updated in", delete: "deleted from" };

/** A stored answer as it stands now: its change may since have been applied, undone or left to expire. */
export async function withChangeState(
  answer: Answer,
  caller: Caller,
  database: DurableObjectStub<Database>,
): Promise<Answer> {
  if (answer.change === undefined) {
    return answer;
  }
  const outcome = unwrap(await database.writes.outcome(caller, answer.id));
  if (outcome !== undefined) {
    return withOutcome(answer, answer.change, outcome);
  }
  if (Date.now() <= Date.parse(answer.change.expiresAt)) {
    return answer;
  }
  return {
    ...answer,
    status: "failed",
    code: "approval_expired",
    message: "It was not approved in time, and nothing was changed. Ask again.",
    change: { ...answer.change, state: "expired" },
  };
}

export function withOutcome(answer: Answer, change: Change, state: ChangeEntry["state"]): Answer {
  const message = state === "applied" ? describe(change) : "The change was undone.";
  return { ...answer, status: "answered", message, change: { ...change, state } };
}

function describe({ kind, table, affectedRows }: Change): string {
  if (kind === "schema") {
    return `The change to "${table}" was applied.`;
  }
  const rows =
    affectedRows === 1 ? "1 row was" : `${affectedRows.toLocaleString("en-US")} rows were`;
  return `${rows} ${VERBS[kind]} "${table}".`;
}
