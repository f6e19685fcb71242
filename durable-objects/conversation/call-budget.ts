import type { Allowance } from "../../agents/step.ts";
import { TabiyaError } from "../../core/errors.ts";
import type { ChatReply, ChatRequest } from "../../core/model.ts";
import { clarificationBudget, type Run } from "./run.ts";

/** Holds a run to the `maxCalls` of its request, and tells its steps what is left. */
export class CallBudget implements Allowance {
  readonly clarifications: number;
  readonly #run: Run;
  #underWay = 0;

  constructor(run: Run) {
    this.#run = run;
    const asked = run.scope?.question.clarified?.length ?? 0;
    this.clarifications = Math.max(0, clarificationBudget(run.request) - asked);
  }

  calls(): number {
    const { request, usage } = this.#run;
    return (request.maxCalls ?? Infinity) - usage.modelCalls - this.#underWay;
  }

  ms(): number {
    return (this.#run.deadline ?? Infinity) - Date.now();
  }

  /** Each sample is held as a call, since some endpoints take one request for each. */
  async spend({ samples = 1 }: ChatRequest, call: () => Promise<ChatReply>): Promise<ChatReply> {
    if (samples > this.calls()) {
      const { maxCalls } = this.#run.request;
      throw new TabiyaError("run_budget_spent", `It reached its limit of maxCalls: ${maxCalls}.`);
    }
    this.#underWay += samples;
    try {
      return await call();
    } finally {
      this.#underWay -= samples;
    }
  }
}
