import { createRoute, z } from "@hono/zod-openapi";
import { buildPreset, DEFAULT_PRESET } from "../../agents/presets.ts";
import { unwrap } from "../../core/outcome.ts";
import type { RunAddress } from "../../durable-objects/conversation/answer-id.ts";
import { digestOf } from "../../durable-objects/digest.ts";
import { answerOrStartRun, startRun } from "../begin-run.ts";
import { pathDatabase } from "../path-database.ts";
import { RUN_REPLY, replyWithAnswer, replyWithRun, wantsEvents } from "../reply-with-run.ts";
import { router } from "../router.ts";
import { atConversation } from "../runs.ts";
import { askSchema } from "../schemas/answers.ts";
import { databaseParams } from "../schemas/databases.ts";
import { jsonBody, PROBLEMS } from "../schemas/operation.ts";

const headers = z.object({
  "idempotency-key": z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe("For a day, the same key joins or returns the same run."),
});

export const askRoutes = router();

askRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/databases/{db}/ask",
    operationId: "ask",
    summary: "Ask a question",
    request: { params: databaseParams, headers, body: jsonBody(askSchema) },
    responses: { 200: RUN_REPLY, ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    const body = c.req.valid("json");
    const { conversation, evidence, ...asked } = body;
    const key = c.req.valid("header")["idempotency-key"];

    // Options that the preset does not take are refused before anything is stored.
    buildPreset(asked.preset ?? DEFAULT_PRESET, asked.options);

    const request = {
      ...asked,
      evidence: evidence ?? undefined,
      caller,
      requestId: c.var.requestId,
    };
    const address: RunAddress = {
      conversation: conversation || c.env.CONVERSATIONS.newUniqueId().toString(),
      run: crypto.randomUUID().replaceAll("-", "").slice(0, 12),
    };
    const held = { caller, address, database };

    // A key, a stream and a deadline each need the run to exist from the first moment.
    if (!conversation && key === undefined && !wantsEvents(c) && asked.deadlineMs === undefined) {
      const answer = await answerOrStartRun(c, held, request);
      return answer === undefined ? replyWithRun(c, held) : replyWithAnswer(c, answer);
    }

    if (key !== undefined) {
      if (conversation) {
        // A request that is refused must not use up its key.
        await atConversation(c.env, conversation, (stub) =>
          stub.admit(caller, database.id.toString()),
        );
      }
      held.address = unwrap(
        await database.claim(caller, { key, fingerprint: digestOf(body), address }),
      );
    }
    await startRun(c, held, { request, opensConversation: !conversation });
    return replyWithRun(c, held);
  },
);
