import { expect, it } from "vitest";
import { TabiyaError } from "../../core/errors.ts";
import { secondsUntilRetry } from "../../durable-objects/slack/retries.ts";
import { SlackError } from "../../slack/web-api.ts";

const DOUBLING = [1, 2, 4, 8, 16, 32, 64, 128, 256];

const slackError = (code, status = 200, headers = {}) =>
  new SlackError("chat.update", code, new Response(null, { status, headers }));

it.each([
  ["present", slackError("internal_error"), DOUBLING],
  ["present", slackError("http_503", 503), DOUBLING],
  ["present", slackError("ratelimited", 429, { "retry-after": "300" }), Array(9).fill(300)],
  ["present", slackError("invalid_auth"), []],
  ["present", new TabiyaError("rate_limited", "Slow down."), DOUBLING],
  ["ask", new TabiyaError("rate_limited", "Slow down."), []],
  ["ask", new TabiyaError("too_many_runs", "Wait."), DOUBLING],
  ["ask", new TabiyaError("model_timeout", "No reply."), []],
  ["ask", new Error("The object was reset."), DOUBLING],
])("ends the retries of %s after %s", (kind, error, waits) => {
  const all = Array.from({ length: 50 }, (_, failed) =>
    secondsUntilRetry({ task: { kind }, tries: failed + 1 }, error),
  );
  expect(all.filter((wait) => wait !== undefined)).toEqual(waits);
});
