import { createRoute, z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import {
  deleteLink,
  findLink,
  type Link,
  listLinks,
  saveLink,
  saveRules,
} from "../../durable-objects/slack/links.ts";
import { slackId } from "../../slack/payloads.ts";
import { requireAdmin, tenantInPath } from "../auth.ts";
import { type AppContext, router } from "../router.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";
import { tenantParams } from "../schemas/tenants.ts";
import { checkedRules, newRulesSchema, rulesSchema } from "./rules.ts";

const params = tenantParams.extend({ teamId: slackId });

const botToken = z
  .string()
  .regex(/^[!-~]{1,500}$/, "Give the app's bot token, which begins with xoxb-")
  .describe("It is stored encrypted, and no route returns it.");

const linkSchema = rulesSchema
  .extend({ teamId: z.string(), linkedAt: z.iso.datetime() })
  .openapi("SlackLink");

const responses = { 200: jsonReply(linkSchema, "The link as it now stands."), ...PROBLEMS };

export const slackLinkRoutes = router();

slackLinkRoutes.openapi(
  createRoute({
    method: "put",
    path: "/v1/tenants/{id}/slack/{teamId}",
    operationId: "linkSlack",
    summary: "Link a Slack workspace without OAuth (admin)",
    request: { params, body: jsonBody(newRulesSchema.extend({ botToken })) },
    responses,
  }),
  async (c) => {
    requireAdmin(c);
    const { id, teamId: team } = c.req.valid("param");
    const tenant = await tenantInPath(c, id);
    const { botToken, ...given } = c.req.valid("json");
    c.set("audited", given);
    const rules = await checkedRules(c.env, tenant, given);
    await saveLink(c.env, { team, tenant, rules, botToken }, { mayMove: true });
    return c.json(summaryOf(await pathLink(c)), 200);
  },
);

slackLinkRoutes.openapi(
  createRoute({
    method: "get",
    path: "/v1/tenants/{id}/slack",
    operationId: "listSlackLinks",
    summary: "List the Slack workspaces that are linked",
    request: { params: tenantParams },
    responses: {
      200: jsonReply(z.object({ links: z.array(linkSchema) }), "With their rules."),
      ...PROBLEMS,
    },
  }),
  async (c) => {
    const tenant = await tenantInPath(c, c.req.valid("param").id);
    return c.json({ links: (await listLinks(c.env, tenant)).map(summaryOf) }, 200);
  },
);

slackLinkRoutes.openapi(
  createRoute({
    method: "patch",
    path: "/v1/tenants/{id}/slack/{teamId}",
    operationId: "changeSlackLink",
    summary: "Replace some of a Slack workspace's rules",
    request: { params, body: jsonBody(rulesSchema.partial()) },
    responses,
  }),
  async (c) => {
    const link = await pathLink(c);
    const given = c.req.valid("json");
    c.set("audited", given);
    const rules = await checkedRules(c.env, link.tenant, { ...link.rules, ...given });
    await saveRules(c.env, { ...link, rules });
    return c.json(summaryOf({ ...link, rules }), 200);
  },
);

slackLinkRoutes.openapi(
  createRoute({
    method: "delete",
    path: "/v1/tenants/{id}/slack/{teamId}",
    operationId: "unlinkSlack",
    summary: "Unlink a Slack workspace, and forget its bot token",
    request: { params },
    responses: { 204: { description: "Unlinked." }, ...PROBLEMS },
  }),
  async (c) => {
    await deleteLink(c.env, await pathLink(c));
    return c.body(null, 204);
  },
);

async function pathLink(c: AppContext): Promise<Link> {
  const tenant = await tenantInPath(c, c.req.param("id") ?? "");
  const link = await findLink(c.env, c.req.param("teamId") ?? "");
  if (link?.tenant !== tenant) {
    throw new TabiyaError("not_found", "There is no such Slack workspace.");
  }
  return link;
}

function summaryOf({ team, rules, linkedAt }: Link): z.infer<typeof linkSchema> {
  return { teamId: team, ...rules, linkedAt: linkedAt.toISOString() };
}
