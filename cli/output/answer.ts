import type { Answer, FinishedStep } from "../../core/answer.ts";
import type { Change } from "../../core/change.ts";
import { noteWarnings } from "./reports.ts";
import { tableText } from "./table.ts";
import { count, inline, show } from "./terminal.ts";

const VERBS = { insert: "add", update: "change", delete: "delete" };

export function showStep({ name, ms, notes = [], degraded }: FinishedStep): void {
  show(`  ${name.padEnd(20)} ${ms.toLocaleString("en").padStart(7)} ms`);
  for (const line of degraded === undefined ? notes : [...notes, `Degraded: ${degraded}`]) {
    show(`    ${inline(line)}`);
  }
}

export function showAnswer(answer: Answer): void {
  show(`\n${answerText(answer)}`);
  noteWarnings(answer.warnings);
}

export function answerText(answer: Answer): string {
  const parts = [answer.sql, outcomeText(answer), remarks(answer).join("\n"), totalsText(answer)];
  return parts.filter(Boolean).join("\n\n");
}

function outcomeText(answer: Answer): string {
  const { status, rows, change } = answer;
  const message = answer.message ?? "";
  if (status === "answered") {
    return [rows.length > 0 && tableText(answer), inline(message)].filter(Boolean).join("\n\n");
  }
  if (status === "needs_clarification") {
    // The message numbers its own options.
    return message;
  }
  return change === undefined ? `No answer. ${inline(message)}` : changeText(change);
}

function changeText(change: Change): string {
  const { kind, table, affectedRows, indirectRows, before, after } = change;
  const rows = count(affectedRows, "row");
  const effect =
    kind === "schema"
      ? `change the schema at ${inline(table)}${affectedRows > 0 ? `, and ${rows}` : ""}`
      : `${VERBS[kind]} ${rows} in ${inline(table)}`;
  const sentences = [
    `This would ${effect}.`,
    indirectRows && `Triggers and foreign keys would change ${count(indirectRows, "more row")}.`,
    "Nothing has changed yet.",
  ];
  const samples = Object.entries({ Before: before, After: after })
    .filter(([, sample]) => sample.rows.length > 0)
    .map(([title, sample]) => {
      const isPart = sample.truncated || sample.rows.length < affectedRows;
      return `${title}${isPart ? " (a sample)" : ""}:\n${tableText(sample)}`;
    });
  return [sentences.filter(Boolean).join(" "), ...samples].join("\n\n");
}

/** What a reader needs in order to trust the rows, or not to. The message has any near values. */
function remarks(answer: Answer): string[] {
  const { message, repairs = [], assumptions = [], knowledge = [], confidence } = answer;
  const reasons = confidence?.reasons.filter((reason) => !message?.includes(reason)) ?? [];
  return [
    ...repairs.map(({ from, to }) => `Repaired: ${from} → ${to}`),
    ...assumptions.map((assumption) => `Assumed: ${assumption}`),
    ...(knowledge.length > 0 ? [`Knowledge: ${knowledge.map(({ name }) => name).join(", ")}`] : []),
    ...(confidence?.level === "low" ? [["Low confidence.", ...reasons].join(" ")] : []),
  ].map(inline);
}

function totalsText({ status, rows, truncated, usage, origin, budget }: Answer): string {
  const totals = [
    status === "answered" && count(rows.length, "row") + (truncated ? " (truncated)" : ""),
    origin !== "model" && `${origin === "cache" ? "cached" : "verified"} SQL`,
    count(usage.modelCalls, "model call"),
    count(usage.promptTokens + usage.completionTokens, "token"),
    budget && `${budget.spent} of a budget of ${budget.total}`,
  ];
  return totals.filter(Boolean).join(", ");
}
