import type { Answer, Conclusion, Trace } from "../../core/answer.ts";
import { answerId } from "./answer-id.ts";
import type { Run } from "./run.ts";

export interface ConcludedRun {
  conversation: string;
  run: Run;
  conclusion: Conclusion;
}

export function answerOf({ conversation, run, conclusion }: ConcludedRun, trace?: Trace): Answer {
  return {
    id: answerId({ conversation, run: run.id }),
    conversation,
    question: run.scope?.question.text ?? run.request.question,
    clarified: run.scope?.question.clarified,
    ...conclusion,
    origin: run.origin ?? "model",
    usage: run.usage,
    steps: run.steps,
    warnings: run.warnings,
    trace: run.request.trace ? (trace ?? { calls: [], findings: [] }) : undefined,
  };
}
