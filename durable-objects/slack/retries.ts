import { TabiyaError } from "../../core/errors.ts";
import { SlackError } from "../../slack/web-api.ts";
import type { Job } from "./thread-store.ts";

/** The waits double from a second, so these outlast eight minutes of trouble. */
export const MAX_TRIES = 10;

const MAX_WAIT_SECONDS = 60 * 60;

/** Nothing when the job's task should not be tried again. */
export function secondsUntilRetry(job: Job, error: unknown): number | undefined {
  const least = leastWait(job, error);
  if (least === undefined || job.tries >= MAX_TRIES) {
    return undefined;
  }
  return Math.min(Math.max(least, 2 ** (job.tries - 1)), MAX_WAIT_SECONDS);
}

function leastWait({ task }: Job, error: unknown): number | undefined {
  if (error instanceof SlackError) {
    return error.retryAfterSeconds;
  }
  // A slow model fills the places for runs, and they come free by themselves.
  if (!(error instanceof TabiyaError) || ["internal", "too_many_runs"].includes(error.code)) {
    return 0;
  }
  // A question over the limit is refused. An answer that has been paid for waits its turn.
  return error.code === "rate_limited" && task.kind !== "ask" ? 0 : undefined;
}
