import { createRoute, z } from "@hono/zod-openapi";
import { requireAdmin, tenantInPath } from "../auth.ts";
import { createTenant, deleteTenant, listTenants } from "../control/tenants.ts";
import { router } from "../router.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";

const tenant = z
  .object({ id: z.string(), name: z.string(), createdAt: z.iso.datetime() })
  .openapi("Tenant");

export const tenantRoutes = router();

tenantRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/tenants",
    operationId: "createTenant",
    summary: "Create a tenant (admin)",
    request: { body: jsonBody(z.object({ name: z.string().trim().min(1).max(200) })) },
    responses: {
      201: jsonReply(tenant.extend({ apiKey: z.string() }), "The key is shown only this once."),
      ...PROBLEMS,
    },
  }),
  async (c) => {
    requireAdmin(c);
    const made = await createTenant(c.env, c.req.valid("json").name);
    c.set("tenant", made.id);
    return c.json(made, 201);
  },
);

tenantRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/tenants",
    operationId: "listTenants",
    summary: "List tenants (admin)",
    responses: {
      200: jsonReply(z.object({ tenants: z.array(tenant) }), "Oldest first."),
      ...PROBLEMS,
    },
  }),
  async (c) => {
    requireAdmin(c);
    return c.json({ tenants: await listTenants(c.env) }, 200);
  },
);

tenantRoutes.openapi(
  createRoute({
    method: "delete",
    path: "/v1/tenants/{id}",
    operationId: "deleteTenant",
    summary: "Delete a tenant with its keys, databases and answers (admin)",
    request: { params: z.object({ id: z.string() }) },
    responses: { 204: { description: "Deleted." }, ...PROBLEMS },
  }),
  async (c) => {
    const id = await tenantInPath(c, c.req.valid("param").id);
    requireAdmin(c);
    await deleteTenant(c.env, id);
    return c.body(null, 204);
  },
);
