import { createRoute, z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { readSettings } from "../../core/settings.ts";
import { openSource, readLiveSchema } from "../../durable-objects/database/open-source.ts";
import { storeSource } from "../../durable-objects/database/stored-source.ts";
import { liveSourceConfig } from "../../sources/config.ts";
import { requireAdmin, tenantInPath } from "../auth.ts";
import { attachSource, findLeader } from "../control/attach.ts";
import { makeRoom } from "../control/storage.ts";
import { router } from "../router.ts";
import { databaseParams, databaseSchema } from "../schemas/databases.ts";
import { likeParameter } from "../schemas/like.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";

export const sourceRoutes = router();

sourceRoutes.openapi(
  createRoute({
    method: "put",
    path: "/v1/tenants/{id}/databases/{db}/source",
    operationId: "connectDatabase",
    summary: "Connect a live D1 or PostgreSQL database (admin)",
    request: {
      params: databaseParams.extend({ id: z.string() }),
      query: z.object({ like: likeParameter }),
      body: jsonBody(liveSourceConfig),
    },
    responses: { 200: jsonReply(databaseSchema, "The database."), ...PROBLEMS },
  }),
  async (c) => {
    requireAdmin(c);
    const { id, db: name } = c.req.valid("param");
    const tenant = await tenantInPath(c, id);
    const config = c.req.valid("json");
    const { like } = c.req.valid("query");
    c.set("audited", { database: name, like });
    const leader = await findLeader(c.env, tenant, { name, like });

    const source = await storeSource(config, readSettings(c.env));
    const { schema, unmatched } = await readLiveSchema(openSource(config, c.env), config);
    if (unmatched.length > 0) {
      throw new TabiyaError(
        "source_invalid",
        `No table matches ${unmatched.join(", ")}. Correct \`include\` or \`exclude\`.`,
      );
    }
    const warnings =
      schema.tables.length === 0 ? ["The database has no table that can be read."] : [];
    const refreshMs = config.refreshMinutes * 60_000;
    const attachment = { name, source, schema, warnings, refreshMs };
    await makeRoom(c.env, tenant, name, 0);
    return c.json(await attachSource(c.env, tenant, attachment, leader), 200);
  },
);
