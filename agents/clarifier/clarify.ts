import type { Briefing } from "../../core/briefing.ts";
import type { RunContext, RunState, Step } from "../step.ts";
import { type Ambiguity, isDefined, isSettled } from "./ambiguity.ts";
import { withoutAsides } from "./asides.ts";
import { rivalReadings } from "./readings.ts";
import { termOptions } from "./term-options.ts";
import { undefinedTerms } from "./terms.ts";
import { ambiguousValues } from "./values.ts";
import { wordingOf } from "./wording.ts";

/** Before any SQL is written: asks about an undefined term, or a value that matches several things. */
export const clarifyQuestion: Step = {
  name: "clarify",
  async run(state, context) {
    const { briefing } = context;
    return briefing ? askOrAssume(ambiguitiesIn(briefing, context), state, context) : null;
  },
};

/** After the vote: asks which reading was meant, when candidates differ in a way that a person can decide. */
export const clarifyReading: Step = {
  name: "clarify",
  async run(state, context) {
    const { question, database, briefing } = context;
    const { candidate, pool } = state;
    if (candidate?.stage !== "ran" || candidate.change !== undefined) {
      return null;
    }
    const rivals = rivalReadings(question.text, pool, database.schema, candidate.sql);
    const isOpen =
      rivals !== undefined &&
      !isSettled(rivals.term, question) &&
      !isDefined(rivals.term, briefing?.knowledge.entries ?? []);
    return isOpen ? askOrAssume([rivals], state, context) : null;
  },
};

/** What is surest to matter comes first. */
function ambiguitiesIn(briefing: Briefing, context: RunContext): Ambiguity[] {
  const { database } = context;
  const { schema } = database;
  const question = { ...context.question, text: withoutAsides(context.question.text) };
  const missing = briefing.knowledge.missing.filter((term) => !isSettled(term, question));
  const terms = missing.length > 0 ? missing : undefinedTerms(question, briefing, schema);
  const aboutTerms = [...new Set(terms)].map(
    (term): Ambiguity => ({
      about: "term",
      term,
      options: termOptions(term, question.text, briefing, schema),
      assumption: `Nothing defines "${term}". The SQL shows how it was read.`,
    }),
  );
  return [...aboutTerms, ...ambiguousValues(question, briefing, database)];
}

async function askOrAssume(
  ambiguities: Ambiguity[],
  state: RunState,
  context: RunContext,
): Promise<RunState | null> {
  const [first] = ambiguities;
  if (first === undefined) {
    return null;
  }
  if (context.allowance.clarifications === 0) {
    const assumptions = ambiguities.map(({ assumption }) => assumption);
    return { ...state, assumptions: [...(state.assumptions ?? []), ...assumptions] };
  }
  const { assumption: _, ...clarification } = first;
  const message = await wordingOf(clarification, context);
  return { ...state, ending: { status: "needs_clarification", message, clarification } };
}
