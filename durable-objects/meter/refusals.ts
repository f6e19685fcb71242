import type { Failure } from "../../core/errors.ts";
import { msUntilTomorrow } from "./days.ts";
import type { Spender } from "./spenders.ts";

/** Nobody knows when a place will come free, and most runs take about this long. */
const PLACE_RETRY_SECONDS = 2;

const WHO = { user: "This user", group: "This user's group", tenant: "This tenant" };

export interface Refusal extends Failure {
  retryAfterSeconds: number;
}

export function tooFast({ kind, quota }: Spender, waitMs: number): Refusal {
  const { requestsPerSecond, burst } = quota;
  return {
    code: "rate_limited",
    message: `${WHO[kind]} is over the limit of ${kind}.requestsPerSecond: ${requestsPerSecond}, with bursts of ${burst}. Slow down.`,
    retryAfterSeconds: Math.ceil(waitMs / 1000),
  };
}

export function tooManyRuns({ kind, quota }: Spender): Refusal {
  return {
    code: "too_many_runs",
    message: `${WHO[kind]} is at the limit of ${kind}.concurrentRuns: ${quota.concurrentRuns}. Wait for an answer, or cancel a question.`,
    retryAfterSeconds: PLACE_RETRY_SECONDS,
  };
}

export function tooManyImports(limit: number): Refusal {
  return {
    code: "too_many_runs",
    message: `${WHO.tenant} is at the limit of tenant.concurrentImports: ${limit}. Wait for an upload to end.`,
    retryAfterSeconds: PLACE_RETRY_SECONDS,
  };
}

export function budgetSpent({ kind, quota }: Spender, now: number): Refusal {
  return {
    code: "token_budget_spent",
    message: `${WHO[kind]} has spent the budget of ${kind}.dailyTokens: ${quota.dailyTokens}. It starts again at midnight UTC.`,
    retryAfterSeconds: Math.ceil(msUntilTomorrow(now) / 1000),
  };
}
