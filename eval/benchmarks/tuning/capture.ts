import type { ChatMessage } from "../../../core/model.ts";
import type { Task } from "../../data/data-set.ts";
import { withProgress } from "../../progress.ts";
import { type Listener, listen } from "../peers/listener.ts";

const PLACEHOLDER = "THE-QUESTION";

export interface Lesson extends Task {
  /** The gold, tidied. */
  sql: string;
  /** The same with a slip, where a rule applies. */
  wrong?: string;
}

/** A system's prompt for each question, by the question's index. */
export type Prompts = Record<number, ChatMessage[] | undefined>;

type Capture = (lesson: Lesson) => Promise<ChatMessage[] | undefined>;

export interface Recorder extends Listener {
  /** Gives `replies` in turn while `work` runs, and returns the prompt that got the last of them. */
  record(replies: string[], work: () => Promise<unknown>): Promise<ChatMessage[] | undefined>;
}

export async function startRecorder(): Promise<Recorder> {
  let script: string[] = [];
  let prompts: ChatMessage[][] = [];
  const listener = await listen(async ({ messages }) => {
    const content = script[prompts.length] ?? script.at(-1);
    prompts.push(messages.map(({ role, content }) => ({ role, content })));
    return { choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] };
  });
  return {
    ...listener,
    async record(replies, work) {
      [script, prompts] = [replies, []];
      await work();
      return prompts[replies.length - 1];
    },
  };
}

/** A prompt that is not `tailored` to its question is captured once for each database. */
export function captureAll(
  name: string,
  lessons: Lesson[],
  tailored: boolean,
  capture: Capture,
): Promise<Prompts> {
  const promptFor = tailored ? capture : oncePerDatabase(capture);
  return withProgress(`Captured ${name}`, lessons.length, async (advance) => {
    const prompts: Prompts = {};
    for (const lesson of lessons) {
      prompts[lesson.index] = await promptFor(lesson);
      advance();
    }
    return prompts;
  });
}

function oncePerDatabase(capture: Capture): Capture {
  const blanks = new Map<string, ChatMessage[] | undefined>();
  return async (lesson) => {
    if (!blanks.has(lesson.file)) {
      blanks.set(lesson.file, await capture({ ...lesson, question: PLACEHOLDER }));
    }
    return blanks.get(lesson.file)?.map(({ role, content }) => ({
      role,
      content: content.replace(PLACEHOLDER, () => lesson.question),
    }));
  };
}
