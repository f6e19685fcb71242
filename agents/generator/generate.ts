import { type CallSettings, ModelCall } from "../model-call.ts";
import type { CallOptions, StepOptions } from "../options.ts";
import { inParallel } from "../parallel.ts";
import type { SchemaStyle } from "../schema/column-note.ts";
import { schemaInPlay, traceSchema } from "../schema/in-play.ts";
import type { Step } from "../step.ts";
import { briefedPrompt } from "./briefed-prompt.ts";
import {
  isDeclined,
  readBriefedDraft,
  readDraft,
  readStepwiseDraft,
  UNANSWERABLE,
} from "./draft.ts";
import { generationPrompt, OUTRIGHT } from "./prompt.ts";
import { STYLES } from "./styles-prompt.ts";

const OUTRIGHT_CALL: CallSettings = { role: "generate", temperature: 0, maxTokens: 1024 };

/** One query, asked for outright. */
export function generate(style: SchemaStyle, options: CallOptions = {}): Step {
  return {
    name: "generate",

    async run(state, context) {
      const call = new ModelCall(context, OUTRIGHT_CALL, options);
      const view = schemaInPlay(state, context, style);
      const { completions, schema } = await call.ask(generationPrompt(OUTRIGHT), view);
      traceSchema(context.report, schema);
      return { ...state, drafts: completions.map(readDraft) };
    },
  };
}

/** One query, from all that was looked up for the question. The model may find that there is none. */
export function generateBriefed(options: CallOptions = {}): Step {
  return {
    name: "generate",

    async run(state, context) {
      const call = new ModelCall(context, { ...OUTRIGHT_CALL, logprobs: true }, options);
      const view = schemaInPlay(state, context, "compact");
      const { completions, schema } = await call.ask(briefedPrompt(), view);
      context.report.trace(
        "values",
        context.briefing?.mentions.flatMap(({ matches }) => matches) ?? [],
      );
      traceSchema(context.report, schema);

      const drafts = completions.map((completion) => readBriefedDraft(completion));
      return drafts.every(isDeclined) ? { ...state, ending: UNANSWERABLE } : { ...state, drafts };
    },
  };
}

type CandidateOptions = StepOptions<"generate_candidate">;

/** CHESS's generator: `samples` candidates in each style of reasoning. */
export function generateCandidate(
  options: CandidateOptions & Required<Pick<CandidateOptions, "styles" | "samples">>,
): Step {
  const { samples } = options;
  const styles = [...new Set(options.styles)];
  const own: CallSettings = {
    role: "generate",
    temperature: samples > 1 ? 0.5 : 0,
    maxTokens: 768,
  };

  return {
    name: "generate_candidate",

    async run(state, context) {
      const call = new ModelCall(context, own, options);
      const view = schemaInPlay(state, context, "profiled");
      // A template words every style alike, so one request serves for all.
      const worded = call.budget.template === undefined ? styles : styles.slice(0, 1);
      const each = (samples * styles.length) / worded.length;

      const { outputs, fault } = await inParallel(
        worded,
        (style) => call.ask(generationPrompt(STYLES[style]), view, { samples: each }),
        each,
      );
      const replies = outputs.filter((reply) => reply !== undefined);
      if (fault !== undefined) {
        if (replies.length === 0) {
          throw fault;
        }
        context.report.degrade(fault.message);
      }

      for (const { schema } of replies) {
        traceSchema(context.report, schema);
      }
      return {
        ...state,
        drafts: replies.flatMap(({ completions }) => completions.map(readStepwiseDraft)),
      };
    },
  };
}
