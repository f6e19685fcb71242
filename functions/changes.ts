// PLACEHOLDER
import type { Answer } from "../core/answer.ts";
import type { Caller } from "../core/view.ts";
import type { Database } from "../durable-objects/database/database.ts";

/** A stored answer as it stands now: its change may since have been applied, undone or left to expire. */
export async function withChangeState(
  answer: Answer,
  _caller: Caller,
  _database: DurableObjectStub<Database>,
): Promise<Answer> {
  return answer;
}
