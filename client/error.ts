import type { ErrorCode } from "../core/errors.ts";

/** The API's codes, and two for when no problem document came. */
export type ApiErrorCode = ErrorCode | "unreachable" | "unexpected_reply";

export interface Problem {
  code: ApiErrorCode;
  /** The HTTP status, or 0 if there was no reply. */
  status: number;
  detail: string;
}

/** Every failure but an abort, which throws its signal's reason. Branch on `code`, and show `message`. */
export class TabiyaApiError extends Error {
  override readonly name = "TabiyaApiError";
  readonly code: ApiErrorCode;
  readonly status: number;
  /** Names the request in the server's log. */
  readonly requestId: string | undefined;
  readonly retryAfterSeconds: number | undefined;

  constructor(problem: Problem, from: { headers?: Headers; cause?: unknown } = {}) {
    super(problem.detail, from);
    this.code = problem.code;
    this.status = problem.status;
    this.requestId = from.headers?.get("X-Request-Id") ?? undefined;
    const retryAfter = from.headers?.get("Retry-After");
    this.retryAfterSeconds = retryAfter ? Number(retryAfter) : undefined;
  }
}

export function hasCode(error: unknown, code: ApiErrorCode): error is TabiyaApiError {
  return error instanceof TabiyaApiError && error.code === code;
}
