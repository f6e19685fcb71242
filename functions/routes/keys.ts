import { createRoute, z } from "@hono/zod-openapi";
import { tenantInPath } from "../auth.ts";
import { createKey, listKeys, revokeKey, rotateKey } from "../control/keys.ts";
import { router } from "../router.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";
import { tenantParams } from "../schemas/tenants.ts";

const WEEK_SECONDS = 7 * 24 * 60 * 60;

const keyParams = tenantParams.extend({ keyId: z.string() });

const key = z
  .object({
    id: z.string(),
    name: z.string(),
    prefix: z.string().describe("The key's first characters."),
    createdAt: z.iso.datetime(),
    revokedAt: z.iso.datetime().nullable().describe("When it stopped, or will stop, working."),
  })
  .openapi("ApiKey");

const newKey = jsonReply(key.extend({ apiKey: z.string() }), "The key is shown only this once.");

export const keyRoutes = router();

keyRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/tenants/{id}/keys",
    operationId: "listKeys",
    summary: "List a tenant's API keys",
    request: { params: tenantParams },
    responses: { 200: jsonReply(z.object({ keys: z.array(key) }), "Oldest first."), ...PROBLEMS },
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    return c.json({ keys: await listKeys(c.env, tenant) }, 200);
  },
);

keyRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/tenants/{id}/keys",
    operationId: "createKey",
    summary: "Create another API key",
    request: {
      params: tenantParams,
      body: jsonBody(z.object({ name: z.string().trim().min(1).max(200) })),
    },
    responses: { 201: newKey, ...PROBLEMS },
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    const made = await createKey(c.env, tenant, c.req.valid("json").name);
    c.set("audited", { newKeyId: made.id });
    return c.json(made, 201);
  },
);

keyRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/tenants/{id}/keys/{keyId}/rotate",
    operationId: "rotateKey",
    summary: "Replace an API key",
    request: {
      params: keyParams,
      query: z.object({
        graceSeconds: z.coerce
          .number()
          .int()
          .min(0)
          .max(WEEK_SECONDS)
          .default(0)
          .describe("How long the old key keeps working."),
      }),
    },
    responses: { 201: newKey, ...PROBLEMS },
  }),
  async (c) => {
    const { id, keyId } = c.req.valid("param");
    const tenant = await tenantInPath(c, id);
    const { graceSeconds } = c.req.valid("query");
    const made = await rotateKey(c.env, tenant, keyId, graceSeconds);
    c.set("audited", { newKeyId: made.id, graceSeconds });
    return c.json(made, 201);
  },
);

keyRoutes.openapi(
  createRoute({
    method: "delete",
    path: "/v1/tenants/{id}/keys/{keyId}",
    operationId: "revokeKey",
    summary: "Revoke an API key at once",
    request: { params: keyParams },
    responses: { 204: { description: "Revoked." }, ...PROBLEMS },
  }),
  async (c) => {
    const { id, keyId } = c.req.valid("param");
    await revokeKey(c.env, await tenantInPath(c, id), keyId);
    return c.body(null, 204);
  },
);
