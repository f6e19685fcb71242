import { createRoute, z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { unwrap } from "../../core/outcome.ts";
import { pathDatabase } from "../path-database.ts";
import { invalidRequest, router } from "../router.ts";
import { databaseParams } from "../schemas/databases.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";

const MAX_CONDITION_LENGTH = 10_000;

const name = z.string().min(1).max(200);

const tableRule = z.strictObject({
  where: z
    .string()
    .max(MAX_CONDITION_LENGTH)
    .optional()
    .describe("A condition on the table's rows, in which `:name` stands for a claim."),
  hide: z.array(z.string()).optional().describe("Columns that the role does not see."),
  write: z.boolean().optional().describe("Lets the role approve its own changes to the table."),
});

const policySchema = z
  .strictObject({
    roles: z.record(name, z.strictObject({ tables: z.record(name, tableRule) })),
  })
  .openapi("Policy");

const path = "/v1/databases/{db}/policy";

export const policyRoutes = router();

policyRoutes.openapi(
  createRoute({
    method: "put",
    path,
    operationId: "setPolicy",
    summary: "Replace what each role of end users may see",
    request: { params: databaseParams, body: jsonBody(policySchema) },
    responses: { 200: jsonReply(policySchema, "The policy, which holds from now."), ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    const policy = c.req.valid("json");
    unwrap(await database.access.setPolicy(caller, policy));
    return c.json(policy, 200);
  },
  (result) => {
    if (!result.success) {
      const error = invalidRequest(result.error);
      throw result.target === "json" ? new TabiyaError("policy_invalid", error.message) : error;
    }
    return undefined;
  },
);

policyRoutes.openapi(
  createRoute({
    method: "get",
    path,
    operationId: "getPolicy",
    summary: "Read the policy",
    request: { params: databaseParams },
    responses: { 200: jsonReply(policySchema, "As it was set."), ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    return c.json(unwrap(await database.access.policy(caller)), 200);
  },
);

policyRoutes.openapi(
  createRoute({
    method: "delete",
    path,
    operationId: "deletePolicy",
    summary: "Remove the policy, and so refuse every end user",
    request: { params: databaseParams },
    responses: { 204: { description: "There is no policy now." }, ...PROBLEMS },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    unwrap(await database.access.setPolicy(caller, undefined));
    return c.body(null, 204);
  },
);

policyRoutes.openapi(
  createRoute({
    method: "get",
    path: `${path}/faults`,
    operationId: "getPolicyFaults",
    summary: "List the rules that no longer fit the schema, and so hide their tables",
    request: { params: databaseParams },
    responses: {
      200: jsonReply(z.object({ faults: z.array(z.string()) }), "Each names its place."),
      ...PROBLEMS,
    },
  }),
  async (c) => {
    const { caller, database } = await pathDatabase(c);
    return c.json({ faults: unwrap(await database.access.faults(caller)) }, 200);
  },
);
