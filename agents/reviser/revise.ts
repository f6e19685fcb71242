import { isDeclined, readBriefedDraft, readDraft, UNANSWERABLE } from "../generator/draft.ts";
import { type CallSettings, ModelCall } from "../model-call.ts";
import type { StepOptions } from "../options.ts";
import { inParallel } from "../parallel.ts";
import { clustersOf, heaviestFirst, isEmpty, spaced } from "../pool/clusters.ts";
import { MAX_STALLS } from "../pool/query-queue.ts";
import { Trials } from "../pool/trials.ts";
import type { SchemaStyle } from "../schema/column-note.ts";
import { schemaInPlay } from "../schema/in-play.ts";
import type { Contender, RunContext, Step, TriedCandidate } from "../step.ts";
import { improves, needsRevision, type Trigger } from "./judge.ts";
import { revisionPrompt } from "./prompt.ts";

type Options = StepOptions<"revise"> & {
  count: number;
  when: Trigger;
  /** Stops once the model repeats a failed query, for a preset that has a better next move. */
  untilRepeated?: boolean;
};

/**
 * Shows the model what went wrong with each candidate. In sequence, that is up to `count` rounds,
 * each a checkpoint. In parallel it is one round of `count` samples, and a vote on their results.
 */
export function revise(style: SchemaStyle, options: Options): Step[] {
  const { enabled = true, mode = "sequential", count } = options;
  if (!enabled || count === 0) {
    return [];
  }
  return mode === "parallel"
    ? [round(style, count, options)]
    : Array(count).fill(round(style, 1, options));
}

/** MAC-SQL's Refiner. */
export function refiner(options: Options): Step[] {
  return revise("frequent", options).map((step) => ({ ...step, name: "refiner" }));
}

function round(style: SchemaStyle, samples: number, options: Options): Step {
  const own: CallSettings = { role: "revise", temperature: samples > 1 ? 0.5 : 0, maxTokens: 1024 };

  return {
    name: "revise",

    async run(state, context) {
      const doubtful = heaviestFirst(state.pool).filter(
        (contender) =>
          !contender.confirmed &&
          needsRevision(contender.candidate, options.when) &&
          !(options.untilRepeated && hasRepeated(contender)),
      );
      if (doubtful.length === 0 || (state.stalls ?? 0) >= MAX_STALLS) {
        return null;
      }

      const isBriefed = context.briefing !== undefined;
      const read = isBriefed ? readBriefedDraft : readDraft;
      const call = new ModelCall(context, isBriefed ? { ...own, logprobs: true } : own, options);
      const view = schemaInPlay(state, context, style);
      const trials = new Trials(context, state);
      const reviseOne = async (contender: Contender): Promise<Contender> => {
        const leads = { ...view.leads, sql: [contender.candidate.sql ?? ""] };
        const { completions } = await call.ask(
          revisionPrompt(contender, context.database),
          { ...view, leads },
          { samples },
        );
        const tried = await inParallel(completions, (reply) => trials.run(read(reply)));
        const revisions = tried.outputs.filter((revision) => revision !== undefined);
        return elect(contender, revisions, context);
      };

      const { outputs, fault } = await inParallel(doubtful, reviseOne, samples);
      const pool = state.pool.map((contender) => outputs[doubtful.indexOf(contender)] ?? contender);
      if (pool.every(isGivenUp)) {
        return { ...state, ending: UNANSWERABLE };
      }
      if (fault === undefined) {
        return trials.settle(state, pool);
      }
      if (clustersOf(pool).length === 0) {
        throw fault;
      }
      context.report.degrade(fault.message);
      const final = pool.map((contender) => ({ ...contender, confirmed: true }));
      return trials.settle(state, final);
    },
  };
}

function hasRepeated({ candidate, rejected }: Contender): boolean {
  return rejected.some(({ sql }) => sql !== null && spaced(sql) === spaced(candidate.sql));
}

/** Told that a column does not exist, a model may see that no query will do. */
function isGivenUp({ candidate, rejected }: Contender): boolean {
  return candidate.stage === "failed" && rejected.some(isDeclined);
}

/** Takes the shortest SQL of the result that most revisions agree on, if any is an improvement. */
function elect(contender: Contender, revisions: TriedCandidate[], context: RunContext): Contender {
  const { candidate, rejected } = contender;
  const isRepeat = ({ sql }: TriedCandidate) =>
    candidate.stage === "ran" && spaced(sql) === spaced(candidate.sql);
  const better = revisions.filter(
    (revision) => !isRepeat(revision) && improves(revision, candidate, context),
  );
  const repeats = revisions.filter(isRepeat);

  const clusters = clustersOf(
    better.map((revision) => ({ candidate: revision, weight: 1 })),
    "unordered",
  );
  if (revisions.length > 1) {
    context.report.trace(
      "votes",
      clusters.map(({ members, votes }) => ({ sql: members[0].sql, votes })),
    );
  }

  const [winner] = clusters;
  if (repeats.length > 0 && repeats.length >= (winner?.votes ?? 0)) {
    return { ...contender, confirmed: true };
  }
  if (winner === undefined) {
    return { ...contender, rejected: [...rejected, ...revisions] };
  }
  if (candidate.stage === "ran" && isEmpty(candidate)) {
    context.report.note(`Revised a query that found no rows: ${candidate.sql}`);
  }
  const shortest = winner.members.reduce((a, b) => (b.sql.length < a.sql.length ? b : a));
  return { candidate: shortest, weight: contender.weight, rejected: [], revised: true };
}
