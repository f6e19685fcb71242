import { createRoute, z } from "@hono/zod-openapi";
import { tenantInPath } from "../auth.ts";
import { listOrigins, replaceOrigins } from "../control/origins.ts";
import { router } from "../router.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";
import { tenantParams } from "../schemas/tenants.ts";

const MAX_ORIGINS = 200;

const origin = z
  .string()
  .max(255)
  .refine(
    isOrigin,
    "Give a scheme and a host with no path or wildcard, as in https://app.example.com",
  );

const allowed = z.strictObject({ origins: z.array(origin).max(MAX_ORIGINS) }).openapi("Origins");

const responses = { 200: jsonReply(allowed, "As browsers write them."), ...PROBLEMS };

export const originRoutes = router();

originRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/tenants/{id}/origins",
    operationId: "listOrigins",
    summary: "List the sites whose pages may call the API",
    request: { params: tenantParams },
    responses,
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    return c.json({ origins: await listOrigins(c.env, tenant) }, 200);
  },
);

originRoutes.openapi(
  createRoute({
    method: "put",
    path: "/v1/tenants/{id}/origins",
    operationId: "setOrigins",
    summary: "Replace the sites whose pages may call the API",
    request: { params: tenantParams, body: jsonBody(allowed) },
    responses,
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    const origins = c.req.valid("json").origins.map((given) => new URL(given).origin);
    await replaceOrigins(c.env, tenant, origins);
    return c.json({ origins: await listOrigins(c.env, tenant) }, 200);
  },
);

function isOrigin(text: string): boolean {
  try {
    const { href, origin } = new URL(text);
    return href === `${origin}/` && /^https?:[^*]*$/.test(href);
  } catch {
    return false;
  }
}
