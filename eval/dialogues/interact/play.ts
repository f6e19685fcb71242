import type { Answer } from "../../../core/answer.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../core/model.ts";
import type { Message } from "../ask.ts";
import type { Mode, Progress } from "./modes.ts";
import type { Referee, Verdict } from "./referee.ts";
import type { UserReply } from "./simulator.ts";
import type { SubTask, Task } from "./tasks.ts";

const MAX_ERROR_LENGTH = 500;

/** The system under test, on a database of its own. */
export interface System {
  ask(message: Message): Promise<Answer>;
  approve(answer: Answer): Promise<void>;
}

export interface Table {
  system: System;
  user(question: string, subTask: SubTask): Promise<UserReply>;
  referee: Pick<Referee, "grade">;
  mode: Mode;
}

/** One message to the system, and what came of it. */
export interface Round extends Pick<Answer, "status" | "sql" | "message" | "budget"> {
  said: string;
  /** How the simulated user took the system's question. */
  heard?: UserReply["heard"];
  verdict?: Verdict;
}

export interface Course {
  /** Those that were begun. The follow-up is unlocked by passing the first. */
  subTasks: Progress[];
  rounds: Round[];
  usage: Usage;
}

export async function playTask(
  task: Task,
  { system, user, referee, mode }: Table,
): Promise<Course> {
  const course: Course = { subTasks: [], rounds: [], usage: NO_USAGE };
  let conversation: string | undefined;

  /** Gives what the user says next. */
  async function playRound(
    message: Message,
    subTask: SubTask,
    progress: Progress,
  ): Promise<string> {
    const answer = await system.ask({ ...message, conversation });
    const { status, sql, message: asked, budget } = answer;
    const round: Round = { said: message.question, status, sql, message: asked, budget };
    conversation = answer.conversation;
    course.rounds.push(round);
    course.usage = addUsage(course.usage, answer.usage);

    if (status === "needs_clarification" && message.clarify > 0) {
      const { heard, text } = await user(asked ?? "", subTask);
      round.heard = heard;
      progress.questions += 1;
      mode.record(answer, text);
      return text;
    }

    const hasRun = sql !== null && (status === "answered" || status === "needs_approval");
    round.verdict = hasRun
      ? await referee.grade(sql, subTask)
      : { passed: false, error: asked ?? undefined };
    progress.submissions += 1;
    progress.passed = round.verdict.passed;
    mode.record(answer);
    if (progress.passed && status === "needs_approval") {
      await system.approve(answer);
    }
    return complaint(round.verdict, subTask);
  }

  for (const subTask of task.subTasks) {
    const progress: Progress = { passed: false, questions: 0, submissions: 0 };
    course.subTasks.push(progress);
    let question = subTask.request;
    while (!progress.passed) {
      const terms = mode.terms(subTask, progress);
      if (terms === undefined) {
        return course;
      }
      question = await playRound({ ...terms, question }, subTask, progress);
    }
  }
  return course;
}

/** A retry learns the error, or merely that it was wrong. */
function complaint({ error }: Verdict, { request }: SubTask): string {
  const fault = error ? `That failed: ${error.slice(0, MAX_ERROR_LENGTH)}` : "That is not right.";
  return `${fault}\nTry again: ${request}`;
}
