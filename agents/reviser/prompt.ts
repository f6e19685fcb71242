import type { ChatMessage } from "../../core/model.ts";
import type { DatabaseView } from "../../core/view.ts";
import { briefedPrompt, withNotesAsEvidence } from "../generator/briefed-prompt.ts";
import { generationPrompt, OUTRIGHT } from "../generator/prompt.ts";
import { summaryText } from "../pool/summary.ts";
import { disclosedCandidate } from "../privacy.ts";
import { clipped, fenced, fillTemplate, type Prompt } from "../prompt-text.ts";
import type { Contender, TriedCandidate } from "../step.ts";

const SHOWN_ROWS = 5;
const BRIEF_PROBLEM_LENGTH = 400;

const CORRECT = "Reply with a corrected query in one ```sql block.";
const CHECK =
  "That may be right. Check its joins, and how its values are stored, but keep every condition that the question sets. " +
  "Say in one sentence what is wrong, if anything. Then give the query, corrected or unchanged, in one ```sql block.";

/** Continues the generation prompt with each attempt, so that the server can reuse its prefix. */
export function revisionPrompt(contender: Contender, database: DatabaseView): Prompt {
  const candidate = disclosedCandidate(contender.candidate, database);
  const rejected = contender.rejected.map((attempt) => disclosedCandidate(attempt, database));
  const latest = rejected.at(-1) ?? candidate;
  return (inputs) => {
    const { template, brief } = inputs;
    if (template !== undefined) {
      const failed = { sql: latest.sql ?? "", error: problem(latest, brief) };
      return [
        { role: "user", content: fillTemplate(template, withNotesAsEvidence(inputs), failed) },
      ];
    }
    const attempts = [candidate, ...(brief ? rejected.slice(-1) : rejected)];
    const opening = inputs.briefing ? briefedPrompt() : generationPrompt(OUTRIGHT);
    return [
      ...opening(inputs),
      ...attempts.flatMap((attempt) => exchange(attempt, attempt !== candidate, brief)),
    ];
  };
}

function exchange(attempt: TriedCandidate, wasRejected: boolean, brief: boolean): ChatMessage[] {
  return [
    {
      role: "assistant",
      content: attempt.sql === null ? "(No usable query.)" : fenced(attempt.sql),
    },
    { role: "user", content: response(attempt, wasRejected, brief) },
  ];
}

function response(attempt: TriedCandidate, wasRejected: boolean, brief: boolean): string {
  if (attempt.stage === "failed") {
    return `That did not work. ${problem(attempt, brief)}\n${CORRECT}`;
  }
  return wasRejected
    ? "That is no better: it finds nothing, or changes what the question asks for. Correct the first query, or repeat it, in one ```sql block."
    : `${problem(attempt, brief)}\n${CHECK}`;
}

function problem(attempt: TriedCandidate, brief: boolean): string {
  const text =
    attempt.stage === "failed"
      ? attempt.failure.message
      : `It returned ${summaryText(attempt.summary, SHOWN_ROWS)}`;
  return brief ? clipped(text, BRIEF_PROBLEM_LENGTH) : text;
}
