import { DEFAULT_PRESET } from "../agents/presets.ts";
import type { Answer } from "../core/answer.ts";
import { unwrap } from "../core/outcome.ts";
import { announce } from "../durable-objects/conversation/aftermath.ts";
import { answerOf, type ConcludedRun } from "../durable-objects/conversation/concluded-run.ts";
import type { RunStart } from "../durable-objects/conversation/conversation.ts";
import { inquiryFor } from "../durable-objects/conversation/inquiry.ts";
import { newRun } from "../durable-objects/conversation/run.ts";
import type { Briefed } from "../durable-objects/database/inquiries.ts";
import type { HeldRun } from "./path-answer.ts";
import type { AppContext } from "./router.ts";
import { atConversation } from "./runs.ts";

type Start = Pick<RunStart, "request" | "opensConversation" | "briefed">;

/** Hands a run to its conversation, or joins it there. */
export async function startRun(
  c: AppContext,
  { address, database }: HeldRun,
  start: Start,
): Promise<void> {
  const whole = { ...start, run: address.run, database: database.id.toString() };
  const isNew = await atConversation<boolean>(c.env, address.conversation, (stub) =>
    stub.start(whole),
  );
  c.set("startedRun", isNew);
}

/**
 * For a first question whose run nobody can name yet. The database is asked first, so that an answer
 * which takes no model is returned without making a conversation object. Any other run is started.
 */
export async function answerOrStartRun(
  c: AppContext,
  held: HeldRun,
  request: RunStart["request"],
): Promise<Answer | undefined> {
  const { address, database } = held;
  const run = newRun(address.run, { ...request, preset: request.preset ?? DEFAULT_PRESET });
  const inquiry = inquiryFor(c.env, address.conversation, run);
  try {
    const opened = unwrap<Briefed | ConcludedRun>(await database.inquiries.openFirst(run, inquiry));
    if ("conclusion" in opened) {
      c.set("startedRun", true);
      c.executionCtx.waitUntil(announce(c.env, database, opened));
      return answerOf(opened);
    }
    await startRun(c, held, { request, opensConversation: true, briefed: opened });
    return undefined;
  } catch (error) {
    // The run may have been given the question, and others would then wait on it.
    c.executionCtx.waitUntil(database.inquiries.abandon(run.id));
    throw error;
  }
}
