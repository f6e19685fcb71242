import { failedWith } from "../../agents/conclude.ts";
import { readMessage } from "../../agents/dialogue/turns.ts";
import { isBriefed } from "../../agents/presets.ts";
import type { Conclusion } from "../../core/answer.ts";
import { TabiyaError } from "../../core/errors.ts";
import type { Database } from "../database/database.ts";
import type { Inquiry } from "../database/inquiries.ts";
import { digestOf } from "../digest.ts";
import type { Env } from "../env.ts";
import { type Opening, openRun } from "./database-view.ts";
import { Deadline } from "./deadline.ts";
import { clarificationBudget, type Run } from "./run.ts";
import type { RunStore } from "./run-store.ts";
import { Runner } from "./runner.ts";
import { sharedModels } from "./shared-models.ts";

export interface Surroundings {
  env: Env;
  conversation: string;
  store: RunStore;
  database: () => DurableObjectStub<Database>;
  /** Aborts when the run is cancelled or its conversation deleted. Nothing more is then stored. */
  stopped: AbortSignal;
  onStep: () => void;
}

/** Answers a run from earlier SQL if its database has any, and otherwise by its preset's steps. */
export async function attempt(run: Run, around: Surroundings): Promise<Conclusion> {
  using deadline = new Deadline(run, around.stopped);
  const startedAt = Date.now();
  let opening: Opening;
  try {
    opening = await deadline.race(open(run, around));
  } catch (error) {
    if (error instanceof TabiyaError && error.code === "run_budget_spent") {
      return failedWith(error.toFailure(), null);
    }
    throw error;
  }

  const { history, ...question } = opening.question;
  const { name: database, rightsKey, slot } = opening;
  if (run.scope !== undefined && run.scope.rightsKey !== rightsKey) {
    around.store.restart(run);
  }
  run.scope = { database, rightsKey, slot, question, followsUp: history.length > 0 };
  run.origin = opening.origin;
  if (opening.origin !== "model") {
    run.steps.push({ name: "recall", ms: Date.now() - startedAt });
    return opening.conclusion;
  }

  const carried = around.store.carried();
  const setting = {
    question: opening.question,
    database: opening.view,
    briefing: opening.briefing,
    carried: carried?.rightsKey === rightsKey ? carried.value : undefined,
    models: sharedModels(around.env).models,
  };
  return await new Runner(around.store, run, setting, deadline).finish(around.onStep);
}

function open(run: Run, { env, conversation, store, database }: Surroundings): Promise<Opening> {
  const { request } = run;
  const { preset, options, maxCalls, cache = true, verified = true } = request;
  const message = { text: request.question, evidence: request.evidence };
  const recipe = [preset, options, maxCalls, verified, clarificationBudget(request)];

  return openRun(database, request, {
    conversation,
    run: run.id,
    message,
    resumed: run.scope ?? resumedBy(message, store),
    history: store.history(),
    maxRows: request.maxRows,
    briefed: isBriefed(preset),
    verified,
    recipe: cache ? digestOf([...recipe, store.carried(), sharedModels(env).digest]) : undefined,
    begun: run.nextStep > 0 || run.replies.length > 0,
  });
}

function resumedBy(message: Inquiry["message"], store: RunStore): Inquiry["resumed"] {
  const pending = store.pending();
  const { history: _, ...question } = readMessage({ ...message, history: [] }, pending);
  return pending && { question, rightsKey: pending.rightsKey };
}
