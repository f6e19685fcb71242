import type { ChatMessage } from "../../core/model.ts";
import { DIALECT_NAMES, fenced, paragraphs, questionText, turnText } from "../prompt-text.ts";
import type { RunContext } from "../step.ts";
import { ACTION_NAMES, ACTIONS, type Action, type ActionName, inputOf } from "./actions.ts";
import { type Exchange, mustSubmit, remaining, type Session } from "./session.ts";

export const ONLY_SUBMIT = "You can only submit now, and only once. Give your best SQL.";

/** The part of a session's transcript that a prompt shows. */
export type Shown = Pick<Session, "earlier" | "exchanges">;

export function agentMessages(session: Session, shown: Shown, context: RunContext): ChatMessage[] {
  const told = [
    openingText(session, shown.earlier, context),
    ...shown.exchanges.map(({ observed }) => `Result: ${observed}`),
  ];
  const standing = mustSubmit(session) ? ONLY_SUBMIT : `Budget left: ${remaining(session)}.`;
  return [
    { role: "system", content: rulesText(context) },
    ...told.flatMap((content, index): ChatMessage[] => {
      const next = shown.exchanges[index];
      return next === undefined
        ? [{ role: "user", content: paragraphs(content, standing) }]
        : [
            { role: "user", content },
            { role: "assistant", content: next.said },
          ];
    }),
  ];
}

/** An action as the model is asked to write it. The transcript holds this form, so that it teaches it. */
export function actionText({ name, input }: Action): string {
  const rest = inputOf(name) === "sql" ? `\n${fenced(input)}` : ` ${input}`;
  return `Action: ${name}${rest}`.trimEnd();
}

function rulesText({ database, allowance }: RunContext): string {
  const offered = ACTION_NAMES.filter((name) => name !== "ask" || allowance.clarifications > 0);
  const goal = database.writable ? "one statement, which may change data" : "one query";
  return [
    `You turn a user's request about a ${DIALECT_NAMES[database.schema.dialect]} database into ${goal}.`,
    "Take one action in each reply, and wait for its result. Each has a cost, and you have a budget.",
    ...offered.map(actionLine),
    "Look up terms before you ask about them. Never guess a table or a column.",
    "Think briefly if you need to, then write the action like this:",
    actionText({ name: "get_definition", input: "net revenue" }),
    "or like this:",
    actionText({ name: "execute", input: "SELECT 1" }),
  ].join("\n");
}

function actionLine(name: ActionName): string {
  const { cost, does } = ACTIONS[name];
  const takes = inputOf(name);
  return `- ${name}${takes ? ` <${takes}>` : ""} (${cost}): ${does}`;
}

function openingText(session: Session, earlier: Exchange[], context: RunContext): string {
  const { question, briefing } = context;
  const { clarified = [] } = question;
  // Replies are in the transcript, unless another preset asked or the caller's rights have changed since.
  const own = session.exchanges.filter(({ action }) => action === "ask").length;
  const replies = clarified.slice(0, Math.max(0, clarified.length - own));
  const learnt = earlier.map(({ said, observed }) => `${said}\nResult: ${observed}`);
  return paragraphs(
    learnt.length > 0 ? "Your actions earlier in this conversation:" : "",
    ...learnt,
    ...question.history.map((turn) => `Earlier: ${turnText(turn)}\n${fenced(turn.sql)}`),
    briefing ? `Today is ${briefing.today.date}.` : "",
    questionText(question),
    ...replies.map(({ asked, reply }) => `${asked}\nThe user replies: ${reply}`),
  );
}
