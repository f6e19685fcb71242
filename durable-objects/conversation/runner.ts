import { conclude, failedWith } from "../../agents/conclude.ts";
import { buildPreset } from "../../agents/presets.ts";
import type { RunContext, RunState, Step } from "../../agents/step.ts";
import type { Conclusion } from "../../core/answer.ts";
import { TabiyaError } from "../../core/errors.ts";
import type { ChatReply, ChatRequest, Models } from "../../core/model.ts";
import { digestOf } from "../digest.ts";
import { CallBudget } from "./call-budget.ts";
import type { Deadline } from "./deadline.ts";
import type { Run } from "./run.ts";
import type { RunStore } from "./run-store.ts";
import { StepRecord } from "./step-record.ts";

/** A step that takes its object down each time must not be retried for ever. */
const MAX_STARTS = 5;

export type RunSetting = Omit<RunContext, "report" | "allowance">;

/** Takes one run from its last checkpoint to its conclusion. */
export class Runner {
  readonly #store: RunStore;
  readonly #run: Run;
  readonly #setting: RunSetting;
  readonly #deadline: Deadline;
  readonly #budget: CallBudget;

  constructor(store: RunStore, run: Run, setting: RunSetting, deadline: Deadline) {
    this.#store = store;
    this.#run = run;
    this.#setting = setting;
    this.#deadline = deadline;
    this.#budget = new CallBudget(run);
  }

  /** Throws a failure that a retry may get past, with the step's name in its message. */
  async finish(onStep: () => void): Promise<Conclusion> {
    const run = this.#run;
    const steps = buildPreset(run.request.preset, run.request.options);
    this.#store.follow(run, steps.map(({ name }) => name).join(" "));
    let state = this.#store.state(run);

    for (const step of steps.slice(run.nextStep)) {
      if (state.ending !== undefined) {
        break;
      }
      try {
        state = await this.#take(step, state);
      } catch (error) {
        return this.#concludeOn(error, step, state);
      }
      onStep();
    }
    this.#store.carry(run, state.carry);
    return conclude(state, this.#setting.briefing);
  }

  async #take(step: Step, state: RunState): Promise<RunState> {
    if (this.#run.starts >= MAX_STARTS) {
      throw new TabiyaError("run_budget_spent", `It was interrupted ${MAX_STARTS} times.`);
    }
    this.#store.startStep(this.#run);

    const report = new StepRecord(step.name);
    const ended = new AbortController();
    const signal = AbortSignal.any([this.#deadline.signal, ended.signal]);
    const models = this.#replayingModels(report, signal);
    try {
      const context = { ...this.#setting, models, report, allowance: this.#budget };
      const next = await this.#deadline.race(step.run(state, context));
      const done = next && { step: report.finish(), trace: report.traced, state: next };
      this.#store.finishStep(this.#run, done);
      return next ?? state;
    } finally {
      // When one of a step's calls fails, the others must not go on behind the run's back.
      ended.abort();
    }
  }

  /** A spent budget ends the run on its best answer so far. */
  #concludeOn(error: unknown, step: Step, state: RunState): Conclusion {
    if (!(error instanceof TabiyaError)) {
      throw error;
    }
    const { code } = error;
    const message = `Step "${step.name}" stopped. ${error.message}`;
    if (code !== "prompt_too_long" && code !== "run_budget_spent") {
      throw new TabiyaError(code, message);
    }
    this.#run.cutShort = true;
    if (state.candidate?.stage !== "ran") {
      return failedWith({ code, message }, state.candidate?.sql ?? null);
    }
    this.#run.warnings.push(`${message} This is the best answer so far.`);
    return conclude(state, this.#setting.briefing);
  }

  /** Stores each reply as it arrives, and hands it back instead of calling again after a crash. */
  #replayingModels(record: StepRecord, signal: AbortSignal): Models {
    const { models } = this.#setting;
    const keyOf = callKeys();
    return {
      profile: (role) => models.profile(role),
      chat: async (request, unwanted) => {
        const key = keyOf(request);
        const either = unwanted ? AbortSignal.any([signal, unwanted]) : signal;
        try {
          const reply =
            this.#store.reply(this.#run, key) ?? (await this.#call(request, key, either));
          record.addCall(request, reply);
          return reply;
        } catch (error) {
          record.addFailedCall(error);
          throw error;
        }
      },
    };
  }

  #call(request: ChatRequest, key: string, signal: AbortSignal): Promise<ChatReply> {
    signal.throwIfAborted();
    return this.#budget.spend(request, async () => {
      const reply = await this.#setting.models.chat(request, signal);
      signal.throwIfAborted();
      this.#store.recordReply(this.#run, key, reply);
      return reply;
    });
  }
}

/**
 * Names calls by their content, as parallel ones have no fixed order. Repeats are counted. The first
 * message is left out: it holds the schema, which may have gained profiles by the time a run resumes.
 */
function callKeys(): (request: ChatRequest) => string {
  const repeats = new Map<string, number>();
  return (request) => {
    const digest = digestOf({ ...request, messages: request.messages.slice(1) }).slice(0, 24);
    const repeat = repeats.get(digest) ?? 0;
    repeats.set(digest, repeat + 1);
    return `${digest}-${repeat}`;
  };
}
