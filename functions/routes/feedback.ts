import { createRoute, z } from "@hono/zod-openapi";
import { unwrap } from "../../core/outcome.ts";
import { withChangeState } from "../changes.ts";
import { answerParams, pathAnswer } from "../path-answer.ts";
import { pathDatabase } from "../path-database.ts";
import { router } from "../router.ts";
import { awaitAnswer } from "../runs.ts";
import { answerSchema } from "../schemas/answers.ts";
import { databaseParams } from "../schemas/databases.ts";
import {
  amendmentSchema,
  exampleSchema,
  feedbackSchema,
  opinionSchema,
} from "../schemas/examples.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";

const params = databaseParams.extend({ id: z.string() });

const query = z.object({ limit: z.coerce.number().int().min(1).max(500).default(100) });

export const feedbackRoutes = router();

feedbackRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/answers/{id}/feedback",
    operationId: "giveFeedback",
    summary: "Rate an answer, or correct its SQL",
    request: { params: answerParams, body: jsonBody(opinionSchema) },
    responses: { 200: jsonReply(answerSchema, "The answer, unchanged."), ...PROBLEMS },
  }),
  async (c) => {
    const { caller, address, database, scope } = await pathAnswer(c);
    const { rating = "down", sql: correctedSql, comment, accept } = c.req.valid("json");
    const answer = await awaitAnswer(c.env, caller, address);

    const feedback = {
      id: answer.id,
      rating,
      comment,
      question: answer.question,
      evidence: scope?.question.evidence || undefined,
      followsUp: scope?.followsUp ?? true,
      answeredSql: answer.status === "answered" ? answer.sql : null,
      answeredAt: scope?.openedAt,
      correctedSql,
    };
    unwrap(await database.inbox.submit(caller, { feedback, cacheKey: scope?.slot?.key, accept }));
    return c.json(await withChangeState(answer, caller, database), 200);
  },
);

feedbackRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/databases/{db}/feedback",
    operationId: "listFeedback",
    summary: "List the feedback that awaits review",
    request: { params: databaseParams, query },
    responses: {
      200: jsonReply(z.object({ feedback: z.array(feedbackSchema) }), "Newest first."),
      ...PROBLEMS,
    },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    const feedback = unwrap(await database.inbox.list(caller, c.req.valid("query").limit));
    return c.json({ feedback }, 200);
  },
);

feedbackRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/databases/{db}/feedback/{id}/accept",
    operationId: "acceptFeedback",
    summary: "Make a verified query of a piece of feedback",
    request: { params, body: { ...jsonBody(amendmentSchema), required: false } },
    responses: { 200: jsonReply(exampleSchema, "The verified query."), ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    const { id } = c.req.valid("param");
    return c.json(unwrap(await database.inbox.accept(caller, id, c.req.valid("json"))), 200);
  },
);

feedbackRoutes.openapi(
  createRoute({
    method: "delete",
    path: "/v1/databases/{db}/feedback/{id}",
    operationId: "dismissFeedback",
    summary: "Dismiss a piece of feedback",
    request: { params },
    responses: { 204: { description: "Dismissed." }, ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    unwrap(await database.inbox.dismiss(caller, c.req.valid("param").id));
    return c.body(null, 204);
  },
);
