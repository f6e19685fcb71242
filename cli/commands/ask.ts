import { Command, Option } from "commander";
import { usageError } from "../errors.ts";
import { showAnswer, showStep } from "../output/answer.ts";
import { note, showJson } from "../output/terminal.ts";
import { type AskingFlags, askingFlags, openSubject, requestOf } from "./asking.ts";
import { jsonFlag } from "./flags.ts";

type AskFlags = AskingFlags & { trace?: boolean; json?: boolean };

export function askCommand(): Command {
  const command = new Command("ask")
    .description("answer one question")
    .addOption(new Option("--trace", "with --json, add the prompts, replies and findings"))
    .addOption(jsonFlag());
  return askingFlags(command).argument("<question>").action(ask);
}

async function ask(source: string, question: string, flags: AskFlags): Promise<void> {
  if (question.trim() === "") {
    throw usageError("The question is empty.");
  }
  if (flags.trace && !flags.json) {
    throw usageError("A trace is part of the JSON answer. Pass --json too.");
  }
  const { api, database, kind } = await openSubject(source, flags);
  const request = { ...requestOf(flags), question, trace: flags.trace };

  const answer = await api.ask(database, request, flags.json ? () => {} : showStep);
  process.exitCode = answer.status === "failed" ? 1 : 0;
  if (flags.json) {
    showJson(answer);
    return;
  }
  showAnswer(answer);
  if (answer.status === "needs_clarification") {
    note(
      kind === "stored"
        ? `Reply by asking with --conversation ${answer.conversation}.`
        : "To reply, use tabiya chat. To have it take the likeliest reading, pass --no-clarify.",
    );
  } else if (answer.status === "needs_approval") {
    note(`To apply it: POST /v1/answers/${answer.id}/approve, or ask in tabiya chat --writes.`);
  }
}
