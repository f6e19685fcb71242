import { createRoute, z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { unwrap } from "../../core/outcome.ts";
import { EXPORT_FORMATS } from "../../durable-objects/database/export.ts";
import { downloadResponse } from "../download.ts";
import { answerParams, pathAnswer } from "../path-answer.ts";
import { RUN_REPLY, replyWithRun } from "../reply-with-run.ts";
import { router } from "../router.ts";
import { atConversation, awaitAnswer } from "../runs.ts";
import { resultSchema } from "../schemas/answers.ts";
import { BYTES, PROBLEMS } from "../schemas/operation.ts";

const MEDIA_TYPES = { csv: "text/csv; charset=utf-8", json: "application/json" };

export const answerRoutes = router();

answerRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/answers/{id}",
    operationId: "getAnswer",
    summary: "Read an answer, waiting for it if its run is still going",
    request: { params: answerParams },
    responses: { 200: RUN_REPLY, ...PROBLEMS },
  }),
  async (c) => replyWithRun(c, await pathAnswer(c)),
);

answerRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/answers/{id}/export",
    operationId: "exportAnswer",
    summary: "Run an answer's SQL again and download all of its rows",
    request: {
      params: answerParams,
      query: z.object({ format: z.enum(EXPORT_FORMATS).default("csv") }),
    },
    responses: {
      200: {
        description: "The whole result.",
        content: { "text/csv": BYTES, "application/json": { schema: resultSchema } },
      },
      ...PROBLEMS,
    },
  }),
  async (c) => {
    const { caller, address, database, asker } = await pathAnswer(c);
    const { format } = c.req.valid("query");

    const { status, sql } = await awaitAnswer(c.env, caller, address);
    if (status !== "answered" || sql === null) {
      throw new TabiyaError("conflict", `This answer's status is ${status}, so it has no rows.`);
    }
    const rows = unwrap(await database.exportQuery(asker, sql, format));
    return downloadResponse(rows, MEDIA_TYPES[format], `answer.${format}`);
  },
);

answerRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/answers/{id}/cancel",
    operationId: "cancelAnswer",
    summary: "Stop a run and abort its model calls. One that has ended is left as it is",
    request: { params: answerParams },
    responses: { 200: RUN_REPLY, ...PROBLEMS },
  }),
  async (c) => {
    const run = await pathAnswer(c);
    const { caller, address } = run;
    await atConversation(c.env, address.conversation, (held) => held.cancel(caller, address.run));
    return replyWithRun(c, run);
  },
);
