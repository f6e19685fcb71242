import { reportFailure } from "../../core/errors.ts";
import { notice } from "../../slack/blocks.ts";
import { show, whisper } from "../../slack/outlet.ts";
import { SlackError } from "../../slack/web-api.ts";
import { obey, replyTo } from "./clicks.ts";
import { share, upload } from "./files.ts";
import { acknowledge, admit, ask, present, replyAside } from "./questions.ts";
import type { Task, TaskContext } from "./task.ts";

/** Does a task, and gives the next. */
export async function perform(task: Task, context: TaskContext): Promise<Task | undefined> {
  switch (task.kind) {
    case "admit":
      return admit(task, context);
    case "acknowledge":
      return acknowledge(task, context);
    case "ask":
      return ask(task, context);
    case "present":
      return present(task, context);
    case "upload":
      return upload(task, context);
    case "share":
      return share(task, context);
    case "click":
      return obey(task, context);
    case "tell":
      await (task.to === undefined
        ? show(context.slack, task.outlet, task.message)
        : whisper(context.slack, task.outlet, task.to, task.message));
      return undefined;
  }
}

/** Tells whoever is waiting that a task has failed for good. */
export function apology(task: Task, error: unknown, context: TaskContext): Task | undefined {
  const detail = error instanceof SlackError ? error.message : reportFailure(error).message;
  switch (task.kind) {
    case "admit":
      return replyAside(task.utterance, notice("I could not check who is asking.", detail));
    case "acknowledge":
    case "ask":
    case "present": {
      const isApplied = task.kind === "present" && task.exchange.approvedBy !== undefined;
      const text = isApplied ? "The change was applied." : "I could not answer.";
      return { kind: "tell", outlet: task.exchange.outlet, message: notice(text, detail) };
    }
    case "upload":
    case "share": {
      const { outlet, seat } = task.exchange;
      const message = notice("I could not attach the full result.", detail);
      const to = outlet.responseUrl && seat.user;
      return { kind: "tell", outlet: { ...outlet, ts: undefined }, message, to };
    }
    case "click":
      return replyTo(task.click, context, notice("That did not work.", detail));
    case "tell":
      return undefined;
  }
}
