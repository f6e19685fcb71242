import { createRoute } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { tenantInPath } from "../auth.ts";
import { changeLimits, limitsOf } from "../control/limits.ts";
import { router } from "../router.ts";
import { limitChangesSchema, limitsSchema } from "../schemas/limits.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";
import { tenantParams } from "../schemas/tenants.ts";

const responses = { 200: jsonReply(limitsSchema, "The limits in force."), ...PROBLEMS };

export const limitRoutes = router();

limitRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/tenants/{id}/limits",
    operationId: "getLimits",
    summary: "Read the limits of a tenant and of its users",
    request: { params: tenantParams },
    responses,
  }),
  async (c) => c.json(await limitsOf(c.env, await tenantInPath(c, c.req.valid("param").id)), 200),
);

limitRoutes.openapi(
  createRoute({
    method: "patch",
    path: "/v1/tenants/{id}/limits",
    operationId: "changeLimits",
    summary: "Change limits. The admin sets a tenant's, and the tenant those of its users",
    request: { params: tenantParams, body: jsonBody(limitChangesSchema) },
    responses,
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    const changes = c.req.valid("json");
    if (changes.tenant !== undefined && c.var.identity.kind !== "admin") {
      throw new TabiyaError(
        "forbidden",
        "Only the admin changes `tenant`. An API key changes `user`, `group` and `groupBy`.",
      );
    }
    await changeLimits(c.env, tenant, changes);
    return c.json(await limitsOf(c.env, tenant), 200);
  },
);
