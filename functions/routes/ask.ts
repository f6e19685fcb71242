import { createRoute, z } from "@hono/zod-openapi";
import { buildPreset, DEFAULT_PRESET } from "../../agents/presets.ts";
import { unwrap } from "../../core/outcome.ts";
import type { RunAddress } from "../../durable-objects/conversation/answer-id.ts";
import { digestOf } from "../../durable-objects/digest.ts";
import { pathDatabase } from "../path-database.ts";
import { RUN_REPLY, replyWithRun } from "../reply-with-run.ts";
import { router } from "../router.ts";
import { conversationById } from "../runs.ts";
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
    const { conversation, evidence, ...request } = body;

    // Options that the preset does not take are refused before anything is stored.
    buildPreset(request.preset ?? DEFAULT_PRESET, request.options);

    let address: RunAddress = {
      conversation: conversation || c.env.CONVERSATIONS.newUniqueId().toString(),
      run: crypto.randomUUID().replaceAll("-", "").slice(0, 12),
    };
    const key = c.req.valid("header")["idempotency-key"];
    if (key !== undefined) {
      if (conversation) {
        // A request that is refused must not use up its key.
        unwrap(await conversationById(c.env, conversation).admit(caller, database.id.toString()));
      }
      const fingerprint = digestOf(body);
      address = unwrap(await database.claim(caller, { key, fingerprint, address }));
    }

    const started = await conversationById(c.env, address.conversation).start({
      run: address.run,
      request: { ...request, evidence: evidence ?? undefined, caller, requestId: c.var.requestId },
      database: database.id.toString(),
      opensConversation: !conversation,
    });
    c.set("startedRun", unwrap(started));
    return replyWithRun(c, { caller, address, database });
  },
);
