import { existsSync } from "node:fs";
import type { Answer } from "../../core/answer.ts";
import { databasePath } from "../api.ts";
import type { Subject } from "../commands/asking.ts";
import { usageError } from "../errors.ts";
import { save } from "../files/save.ts";
import { showAnswer } from "../output/answer.ts";
import { show } from "../output/terminal.ts";

const HELP = `Type a question, a follow-up, or your reply to a question.
  /new        start a new topic
  /approve    apply the change that was just previewed (needs --writes)
  /undo       take back the last change that you applied
  /save FILE  save the database, with its changes, as a new SQLite file
  /quit       leave, as Ctrl-D does`;

/** A word after a slash. A question may well begin with a path, such as /api/users. */
const COMMAND = /^\/([a-z]*)(?:\s+(.*))?$/i;

export interface ChatSettings {
  /** The fields that every `ask` carries, and the conversation to begin in. */
  request: { conversation?: string };
  mayWrite: boolean;
}

/** One person's conversation about one database. Only a command applies a change, so that no reply can by mistake. */
export class Chat {
  readonly #subject: Subject;
  readonly #settings: ChatSettings;
  #conversation: string | undefined;
  #previewed: Answer | undefined;
  #applied: Answer | undefined;
  /** True while a file's copy has changes that would end with the chat. */
  hasUnsaved = false;
  hasFailed = false;

  constructor(subject: Subject, settings: ChatSettings) {
    this.#subject = subject;
    this.#settings = settings;
    this.#conversation = settings.request.conversation;
  }

  /** Acts on a line, and says whether to go on. */
  async hear(line: string): Promise<boolean> {
    const [, command, argument = ""] = COMMAND.exec(line) ?? [];
    switch (command?.toLowerCase()) {
      case undefined:
        await this.#ask(line);
        break;
      case "new":
        this.#conversation = undefined;
        this.#previewed = undefined;
        await (argument === "" ? show("A new topic.") : this.#ask(argument));
        break;
      case "approve":
        await this.#approve();
        break;
      case "undo":
        await this.#undo();
        break;
      case "save":
        await this.#save(argument);
        break;
      case "help":
        show(HELP);
        break;
      case "quit":
      case "exit":
        return false;
      default:
        throw usageError(`There is no command /${command}. /help lists them.`);
    }
    return true;
  }

  async #ask(question: string): Promise<void> {
    const { api, database } = this.#subject;
    const { request, mayWrite } = this.#settings;
    this.#previewed = undefined;
    const conversation = this.#conversation;
    const answer = await api.ask(database, { ...request, question, conversation }, () => {});
    this.#conversation = answer.conversation;
    this.hasFailed ||= answer.status === "failed";
    showAnswer(answer);

    if (answer.status === "needs_approval") {
      this.#previewed = answer;
      show(mayWrite ? "/approve applies it." : "To apply changes, start the chat with --writes.");
    } else if (answer.clarification?.options.length) {
      show("Reply with a number, or in your own words.");
    }
  }

  async #approve(): Promise<void> {
    if (!this.#settings.mayWrite) {
      throw usageError("To apply changes, start the chat with --writes.");
    }
    if (this.#previewed === undefined) {
      throw usageError("The last answer has no change that waits for approval.");
    }
    await this.#subject.api.json("POST", `/v1/answers/${this.#previewed.id}/approve`);
    this.#applied = this.#previewed;
    this.#previewed = undefined;
    this.hasUnsaved = this.#subject.kind === "copy";
    show(this.hasUnsaved ? "Applied to the copy. /save FILE keeps it." : "Applied.");
  }

  async #undo(): Promise<void> {
    if (this.#applied === undefined) {
      throw usageError("There is no change to undo. Only the last one can be.");
    }
    await this.#subject.api.json("POST", `/v1/answers/${this.#applied.id}/undo`);
    this.#applied = undefined;
    show("Undone.");
  }

  async #save(file: string): Promise<void> {
    if (file === "" || existsSync(file)) {
      throw usageError("Name a file that does not exist yet, as in /save changed.sqlite.");
    }
    const { api, database } = this.#subject;
    await save(await api.stream("GET", `${databasePath(database)}/export`), file);
    this.hasUnsaved = false;
    show(`Saved ${file}.`);
  }
}
