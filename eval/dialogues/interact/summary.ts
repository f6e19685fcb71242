import { percent, sum } from "../../statistics.ts";
import { type Accuracy, accuracyOf } from "../../summary.ts";
import { type ModeName, rewardTenths } from "./modes.ts";
import type { Course } from "./play.ts";
import { HEARINGS, type UserReply } from "./simulator.ts";

export interface InteractSummary {
  /** Each is a share of all tasks, not of those that got so far. */
  success: { first: Accuracy; followUp: Accuracy };
  /** The mean reward of a task, from 0 to 100. */
  reward: number;
  /** The system's questions, by how the simulated user took them. */
  questions: Record<UserReply["heard"], number>;
  modelCalls: number;
}

export function summarize(mode: ModeName, courses: Course[]): InteractSummary {
  const success = (at: number): Accuracy =>
    accuracyOf(courses.map(({ subTasks }) => subTasks[at]?.passed === true));
  const tenths = sum(courses.map(({ subTasks }) => rewardTenths(mode, subTasks)));
  const rounds = courses.flatMap((course) => course.rounds);
  const questions = HEARINGS.map((name) => [
    name,
    rounds.filter(({ heard }) => heard === name).length,
  ]);
  return {
    success: { first: success(0), followUp: success(1) },
    reward: percent(tenths / (10 * courses.length)),
    questions: Object.fromEntries(questions),
    modelCalls: sum(courses.map(({ usage }) => usage.modelCalls)),
  };
}
