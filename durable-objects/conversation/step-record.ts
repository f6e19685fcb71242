import type { StepReport } from "../../agents/step.ts";
import type { FinishedStep, Trace } from "../../core/answer.ts";
import { type ErrorCode, TabiyaError } from "../../core/errors.ts";
import type { ChatReply, ChatRequest } from "../../core/model.ts";

/** Collects what one step tells of its work. A step that starts again gets a new one. */
export class StepRecord implements StepReport {
  readonly traced: Trace = { calls: [], findings: [] };
  readonly #step: string;
  readonly #startedAt = Date.now();
  readonly #notes: string[] = [];
  readonly #degradations = new Set<string>();
  #endpointFailure: ErrorCode | undefined;

  constructor(step: string) {
    this.#step = step;
  }

  readonly note = (text: string): void => {
    this.#notes.push(text);
  };

  readonly degrade = (reason: string): void => {
    this.#degradations.add(reason);
  };

  readonly trace = (name: string, value: unknown): void => {
    this.traced.findings.push({ step: this.#step, name, value });
  };

  addCall({ role, messages }: ChatRequest, { completions }: ChatReply): void {
    const texts = completions.map(({ text, cutOff }) => ({ text, cutOff }));
    this.traced.calls.push({ step: this.#step, role, messages, completions: texts });
  }

  addFailedCall(error: unknown): void {
    if (error instanceof TabiyaError && error.code.startsWith("model_")) {
      this.#endpointFailure ??= error.code;
    }
  }

  finish(): FinishedStep {
    return {
      name: this.#step,
      ms: Date.now() - this.#startedAt,
      notes: this.#notes.length > 0 ? this.#notes : undefined,
      degraded: [...this.#degradations].join(" ") || undefined,
      endpointFailure: this.#endpointFailure,
    };
  }
}
