import { isSqlFault } from "../../core/errors.ts";
import { disclosedCandidate } from "../privacy.ts";
import { clipped } from "../prompt-text.ts";
import type { FailedCandidate, RunContext, RunState } from "../step.ts";
import { ACTIONS, type Action } from "./actions.ts";
import { type Found, LOOK_UPS } from "./look-up.ts";
import { actionText } from "./prompt.ts";
import { rowsText } from "./rows-text.ts";
import { afterTurn, mustSubmit, remaining, type Session } from "./session.ts";
import { withinTokens } from "./transcript.ts";

const MAX_QUESTION_LENGTH = 500;

/** What a turn came to. */
export interface Turn extends Pick<RunState, "candidate" | "ending"> {
  session: Session;
}

type Tried = NonNullable<RunState["candidate"]>;

/** Takes an action, if it is allowed. `room` is the tokens that its result may take. */
export async function act(
  action: Action,
  session: Session,
  context: RunContext,
  room: number,
): Promise<Turn> {
  const { name, input } = action;
  const { report } = context;
  const said = actionText(action);

  const isTooDear = ACTIONS[name].cost > remaining(session);
  if (name !== "submit" && (isTooDear || mustSubmit(session))) {
    report.note(`${name} was refused, as only a submission is left.`);
    const observed = "That is beyond your budget.";
    return { session: afterTurn({ ...session, broke: true }, { said, observed }) };
  }
  if (name === "ask" && context.allowance.clarifications === 0) {
    report.note("ask was refused, as no question may be asked.");
    const observed = "The user cannot be asked. Take the likeliest reading.";
    return { session: afterTurn(session, { said, observed }) };
  }

  report.note(`${name}, for ${ACTIONS[name].cost} of the ${remaining(session)} left`);
  const observe = (text: string): Session =>
    afterTurn(session, { action: name, said, observed: withinTokens(text, room) });

  if (name === "ask") {
    const message = clipped(input, MAX_QUESTION_LENGTH);
    const clarification = { about: "reading" as const, term: context.question.text, options: [] };
    return {
      session: { ...observe(""), stage: "asking" },
      ending: { status: "needs_clarification", message, clarification },
    };
  }
  if (name === "execute") {
    return { session: observe(exploredText(await run(input, context), context)) };
  }
  if (name === "submit") {
    const candidate = await run(input, context);
    return candidate.stage === "ran"
      ? { session: { ...observe("Submitted."), stage: "over" }, candidate }
      : { session: observe(failureText(candidate, context)), candidate };
  }

  const { text, knowledge = [] }: Found = await LOOK_UPS[name](input, context, room);
  const known = new Map([...session.knowledge, ...knowledge].map((entry) => [entry.name, entry]));
  return { session: { ...observe(text), knowledge: [...known.values()] } };
}

async function run(sql: string, { database }: RunContext): Promise<Tried> {
  try {
    return { stage: "ran", ...(await database.execute(sql)) };
  } catch (error) {
    if (!isSqlFault(error)) {
      throw error;
    }
    return { stage: "failed", sql, failure: error.toFailure() };
  }
}

function exploredText(tried: Tried, context: RunContext): string {
  if (tried.stage === "failed") {
    return failureText(tried, context);
  }
  return tried.change === undefined
    ? rowsText(tried.result, context.database.privateValues === true)
    : "execute takes only queries, and nothing was changed. Submit a change when you are sure of it.";
}

function failureText(candidate: FailedCandidate, { database }: RunContext): string {
  return `It failed. ${disclosedCandidate(candidate, database).failure.message}`;
}
