import { Command } from "commander";
import type { DatabaseSummary } from "../../core/database.ts";
import { TabiyaError } from "../../core/errors.ts";
import { qualifiedName } from "../../core/schema.ts";
import { databasePath, jsonPayload } from "../api.ts";
import { Chat } from "../chat/chat.ts";
import { typedLines } from "../chat/lines.ts";
import { usageError } from "../errors.ts";
import { inline, note } from "../output/terminal.ts";
import { type AskingFlags, askingFlags, openSubject, requestOf, type Subject } from "./asking.ts";

const TABLES_NAMED = 12;

type ChatFlags = AskingFlags & { writes?: boolean };

export function chatCommand(): Command {
  const command = new Command("chat")
    .description("hold a conversation about a database")
    .option(
      "--writes",
      "preview changes, and apply those that you approve. A file is never changed",
    );
  return askingFlags(command).action(chat);
}

async function chat(source: string, flags: ChatFlags): Promise<void> {
  const subject = await openSubject(source, flags);
  const mayWrite = flags.writes === true;
  const database = await subject.api.json<DatabaseSummary>("GET", databasePath(subject.database));
  if (mayWrite) {
    await allowWrites(subject, database);
  }
  note(`Ask about ${tablesText(database)}. /help lists the commands.`);
  note(mayWrite ? whereChangesGo(subject, source) : "Nothing will be changed.");

  const session = new Chat(subject, { request: requestOf(flags), mayWrite });
  for await (const line of typedLines()) {
    const goesOn = await session.hear(line).catch((error: unknown) => {
      if (!(error instanceof TabiyaError)) {
        throw error;
      }
      note(`error: ${error.message}`);
      session.hasFailed = true;
      return true;
    });
    if (!goesOn) {
      break;
    }
  }

  if (session.hasUnsaved) {
    note(`The copy was not saved, and is gone. ${source} is as it was.`);
  }
  // A person has seen each failure. A script has only the status.
  process.exitCode = session.hasFailed && !process.stdin.isTTY ? 1 : 0;
}

/** A stored database's setting holds for all who use it, so it is not this command's to change. */
async function allowWrites(
  { api, kind }: Subject,
  { name, writes }: DatabaseSummary,
): Promise<void> {
  const path = databasePath(name);
  if (kind !== "stored") {
    await api.json("PATCH", path, jsonPayload({ writes: "approve" }));
  } else if (writes === "off") {
    throw usageError(
      `"${name}" takes no writes. Allow them with PATCH ${path} {"writes": "approve"}.`,
    );
  }
}

function whereChangesGo({ kind, database }: Subject, source: string): string {
  return {
    copy: `Changes that you approve go to a temporary copy, which /save keeps. ${source} is never changed.`,
    live: "Changes that you approve go to the PostgreSQL database itself, and cannot be undone. It now has a table that records them.",
    stored: `Changes that you approve go to "${database}" itself.`,
  }[kind];
}

function tablesText({ tables }: DatabaseSummary): string {
  const names = tables.slice(0, TABLES_NAMED).map((table) => inline(qualifiedName(table)));
  const more = tables.length - names.length;
  return more > 0
    ? `${names.join(", ")} and ${more} more`
    : names.join(", ") || "an empty database";
}
