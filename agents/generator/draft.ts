import type { Completion } from "../../core/model.ts";
import { extractSql } from "../extract-sql.ts";
import { withoutReasoning } from "../read-reply.ts";
import type { Candidate, Ending, FailedCandidate, WrittenCandidate } from "../step.ts";
import { certaintyOf } from "./certainty.ts";
import { declines } from "./decline.ts";

export type Draft = WrittenCandidate | FailedCandidate;

const SUB_QUESTION = /^[\s#*>-]{0,8}sub[- ]?question\b(.*)$/gim;
const FINAL_QUERY = /^[\s#*>-]{0,8}final (?:query|sql|answer)\b[^`]{0,80}(```[\s\S]*?```)/im;

/** The first query, after nothing or after one line that presents it, such as "Here is the SQL:". */
const OPENS_WITH_QUERY =
  /^\s*(?:[^\n`]{0,200}\b(?:query|sql)\b[^\n`]{0,200}\s*)?(?:```|(?:select|with)\s)/i;
const BLOCK = /```[\s\S]*?(?:```|$)/g;
const LIST_ITEM = /^[ \t#*>(]{0,8}(?:\d+[.):]|[-*•]\s)/m;
const STEP_WORD =
  /\b(?:sub[- ]?(?:question|query)|step|plan|sketch|inner|first|next|then|now|final(?:ly)?)\b/i;

/** The model's own reason is left out, since nothing checks it. */
export const UNANSWERABLE: Ending = {
  status: "unanswerable",
  message: "The data in this database cannot answer that question.",
};

export function isDeclined(candidate: Candidate): boolean {
  return candidate.stage === "failed" && candidate.declined === true;
}

export function readDraft(completion: Completion): Draft {
  const extracted = extractSql(completion);
  return "sql" in extracted ? { stage: "written", sql: extracted.sql } : noSql(extracted.problem);
}

/** Reads a reply to the briefed prompt, which may say that the data cannot answer. */
export function readBriefedDraft(completion: Completion, read = readDraft): Draft {
  const draft = read(completion);
  const sql = draft.sql ?? undefined;
  if (!completion.cutOff && declines(withoutReasoning(completion.text), sql)) {
    return { ...noSql(UNANSWERABLE.message), declined: true };
  }
  return draft.stage === "written"
    ? { ...draft, certainty: certaintyOf(completion, draft.sql) }
    : draft;
}

/** Reads a reply that works up to its query. Cut short, its last whole block may answer only a part. */
export function readStepwiseDraft(completion: Completion): Draft {
  if (!completion.cutOff) {
    return readDraft(completion);
  }
  const text = withoutReasoning(completion.text);
  const final = FINAL_QUERY.exec(text)?.[1];
  if (final !== undefined) {
    return readDraft({ text: final, cutOff: false });
  }
  const draft = readDraft(completion);
  const isPartial =
    draft.stage === "written" ? !answersOutright(text) : subQuestions(completion).length > 0;
  return isPartial
    ? noSql("The reply was cut off at the token limit before its final query.")
    : draft;
}

/** True when a reply ignores the method: it gives one query at once, and at most explains or repeats it. */
function answersOutright(text: string): boolean {
  const blocks = (text.match(BLOCK) ?? []).map((block) => block.replace(/```\w*|[\s;]/g, ""));
  const prose = text.replace(BLOCK, "\n");
  return (
    OPENS_WITH_QUERY.test(text) &&
    blocks.every((block) => blocks[0]?.startsWith(block)) &&
    !LIST_ITEM.test(prose) &&
    !STEP_WORD.test(prose)
  );
}

export function subQuestions({ text }: Completion): string[] {
  return [...withoutReasoning(text).matchAll(SUB_QUESTION)]
    .map(([, line = ""]) => line.replace(/^[\s*]*[\d.]*[\s*]*[:.)-]?[\s*]*/, "").trim())
    .filter(Boolean);
}

function noSql(message: string): FailedCandidate {
  return { stage: "failed", sql: null, failure: { code: "no_sql", message } };
}
