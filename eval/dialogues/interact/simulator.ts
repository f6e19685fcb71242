import { extractSql } from "../../../agents/extract-sql.ts";
import { promptTokens } from "../../../agents/prompt-budget.ts";
import { withoutReasoning } from "../../../agents/read-reply.ts";
import type { ChatMessage, Models } from "../../../core/model.ts";
import { createModels } from "../../../models/endpoints.ts";
import { readModelSettings } from "../../../models/settings.ts";
import { answerMessages, classifyMessages } from "./simulator-prompt.ts";
import type { SubTask } from "./tasks.ts";

export const REFUSAL = "I cannot help with that. Please go by what I have told you.";

const SETTING = "TABIYA_SIMULATOR_MODEL";
const MAX_TOKENS = 512;
const MAX_REPLY_LENGTH = 1_000;

const DECISION = /\b(AMB|LOC)\b[ \t]*\(.*\)|\b(UNA)\b/;
const SQL_WORDS = /```|\bSELECT\b[\s\S]*\bFROM\b|\b(?:GROUP|ORDER) BY\b/;
const LOWER_CASE_SQL = /\bselect\b.+\bfrom \w+ (?:where|join)\b/i;

/** `unread` is a decision that could not be read, and `withheld` a reply that was empty or held SQL. */
export const HEARINGS = ["AMB", "LOC", "UNA", "unread", "withheld"] as const;

export interface UserReply {
  heard: (typeof HEARINGS)[number];
  text: string;
}

/** BIRD-Interact's user. It first decides what a question is about, and only then words a reply. */
export async function simulateUser(
  models: Models,
  question: string,
  subTask: SubTask,
  schema: string,
): Promise<UserReply> {
  const { contextSize } = models.profile("generate");
  const maxTokens = Math.min(MAX_TOKENS, Math.floor(contextSize / 4));
  async function say(messages: ChatMessage[]): Promise<string> {
    const reply = await models.chat({ role: "generate", messages, temperature: 0, maxTokens });
    return withoutReasoning(reply.completions[0]?.text ?? "").trim();
  }

  const [decision, kind] = DECISION.exec(await say(classifyMessages(question, subTask))) ?? [];
  if (decision === undefined || kind === undefined) {
    return { heard: decision === undefined ? "unread" : "UNA", text: REFUSAL };
  }

  const whole = answerMessages(question, subTask, decision, schema);
  const fits = promptTokens(whole) + maxTokens <= contextSize;
  const text = await say(fits ? whole : answerMessages(question, subTask, decision, ""));
  if (text === "" || revealsSql(text)) {
    return { heard: "withheld", text: REFUSAL };
  }
  return { heard: kind === "AMB" ? "AMB" : "LOC", text: text.slice(0, MAX_REPLY_LENGTH) };
}

/** The model that `TABIYA_SIMULATOR_MODEL_URL` and its kin name, or else the one under test. */
export function simulatorModels(tested: Record<string, string>): Models {
  return createModels(readModelSettings(ownSettings() ?? tested));
}

/** Names the simulator's model in a run's setup. */
export function simulatorName(): string {
  const own = ownSettings();
  const { url, model = "" } = own ? readModelSettings(own).generate : { url: undefined };
  return url === undefined ? "the generating model" : `${model} at ${new URL(url).origin}`.trim();
}

function ownSettings(): Record<string, string | undefined> | undefined {
  const renamed = Object.entries(process.env)
    .filter(([name]) => name.startsWith(SETTING))
    .map(([name, value]) => [name.replace(SETTING, "TABIYA_MODEL"), value]);
  return process.env[`${SETTING}_URL`] ? Object.fromEntries(renamed) : undefined;
}

function revealsSql(text: string): boolean {
  return (
    SQL_WORDS.test(text) ||
    LOWER_CASE_SQL.test(text) ||
    "sql" in extractSql({ text, cutOff: false })
  );
}
