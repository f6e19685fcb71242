import { count } from "../../cli/output/terminal.ts";
import { accuracyText, intervalText, type Line, linesText } from "../report-text.ts";
import type { DialogueReport } from "./evaluation.ts";
import type { InteractReport } from "./interact/evaluate.ts";
import type { SparcReport } from "./sparc/evaluate.ts";
import type { Accuracies } from "./sparc/summary.ts";

export function sparcText(report: SparcReport): string {
  const gain = report.historyGain;
  return linesText([
    ...accuracyLines("With history", report.withHistory),
    ...accuracyLines("Without history", report.withoutHistory),
    [
      "History adds",
      gain &&
        `${gain.difference} points on follow-ups, ${intervalText(gain.interval)}; ${gain.gained} gained and ${gain.lost} lost, p = ${gain.p}`,
    ],
    ["Skipped", absentText(report.skipped, "question", report)],
    ["Folder", report.folder],
  ]);
}

export function interactText(report: InteractReport): string {
  const { success, gradedByState, withoutGold } = report;
  const heard = Object.entries(report.questions).filter(([, amount]) => amount > 0);
  return linesText([
    [`Reward (${report.mode})`, report.reward.toFixed(2)],
    ["First sub-task", accuracyText(success.first)],
    ["Follow-up", accuracyText(success.followUp)],
    ["Questions asked", heard.map(([name, amount]) => `${amount} ${name}`).join(", ") || "none"],
    ["Model calls", String(report.modelCalls)],
    [
      "Management",
      gradedByState > 0
        ? `${count(gradedByState, "sub-task")}, graded by the database's state against gold's, not by custom tests`
        : undefined,
    ],
    ["Skipped", withoutGold > 0 ? `${count(withoutGold, "task")} with no gold SQL` : undefined],
    ["Skipped", absentText(report.skipped - withoutGold, "task", report)],
    ["Folder", report.folder],
  ]);
}

function accuracyLines(title: string, accuracies: Accuracies | undefined): Line[] {
  if (accuracies === undefined) {
    return [];
  }
  const { questions, interactions, followUps, byTurn } = accuracies;
  return [
    [`${title}: questions`, accuracyText(questions)],
    ["  interactions", accuracyText(interactions)],
    ["  follow-ups", followUps && accuracyText(followUps)],
    ...Object.entries(byTurn).map(([turn, one]): Line => [`  turn ${turn}`, accuracyText(one)]),
  ];
}

function absentText(amount: number, noun: string, report: DialogueReport): string | undefined {
  const wanted = report.absentDatabases.join(", ");
  return amount > 0 ? `${count(amount, noun)}, for want of ${wanted}` : undefined;
}
