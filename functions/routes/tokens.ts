import { createRoute, z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { unwrap } from "../../core/outcome.ts";
import { readSettings } from "../../core/settings.ts";
import { accountOf, callerOf } from "../auth.ts";
import { findDatabase } from "../control/databases.ts";
import { signToken } from "../end-user-token.ts";
import { router } from "../router.ts";
import { claimsSchema, storableText } from "../schemas/claims.ts";
import { databaseName, timezoneSchema } from "../schemas/databases.ts";
import { jsonBody, jsonReply, PROBLEMS } from "../schemas/operation.ts";

const DEFAULT_SECONDS = 15 * 60;
const MAX_SECONDS = 24 * 60 * 60;

/** Proxies commonly refuse a header of more than 8 KB. */
const MAX_TOKEN_LENGTH = 8_000;

/** Begins the subject of a token that names none, and so no named subject. */
const UNNAMED = "tabiya:";

const tokenRequest = z
  .object({
    database: databaseName,
    role: z.string().min(1).max(200).describe("A role of the database's policy."),
    claims: claimsSchema
      .default({})
      .describe("The values of the policy's `:names`. Whoever holds the token can read them."),
    subject: storableText
      .min(1)
      .max(255)
      .refine((subject) => !subject.startsWith(UNNAMED), `It must not begin with "${UNNAMED}"`)
      .optional()
      .describe("Your id for the user. It owns conversations and limits across tokens."),
    timezone: timezoneSchema.optional().describe("The user's, in place of the database's."),
    expiresIn: z.int().min(1).max(MAX_SECONDS).default(DEFAULT_SECONDS).describe("In seconds."),
  })
  .strict()
  .openapi("TokenRequest");

const minted = z.object({ token: z.string(), subject: z.string(), expiresAt: z.iso.datetime() });

export const tokenRoutes = router();

tokenRoutes.openapi(
  createRoute({
    method: "post",
    path: "/v1/tokens",
    operationId: "createToken",
    summary: "Make a short-lived token for one of your users",
    request: { body: jsonBody(tokenRequest) },
    responses: { 201: jsonReply(minted, "It ends with the API key that made it."), ...PROBLEMS },
  }),
  async (c) => {
    const caller = callerOf(c);
    const { expiresIn, subject = UNNAMED + crypto.randomUUID(), ...rights } = c.req.valid("json");
    c.set("audited", { database: rights.database, subject });
    const database = await findDatabase(c.env, caller.tenant, rights.database);

    const expiresAt = new Date(Date.now() + expiresIn * 1000);
    const content = { user: { ...rights, subject }, databaseId: database.id.toString(), expiresAt };
    const token = await signToken(content, accountOf(c).key, readSettings(c.env));
    if (token.length > MAX_TOKEN_LENGTH) {
      throw new TabiyaError(
        "invalid_request",
        "claims: They may take about 5 KB. Keep a long list in a table, and have the policy read it.",
      );
    }
    unwrap(await database.access.checkRole(caller, rights.role));
    return c.json({ token, subject, expiresAt: expiresAt.toISOString() }, 201);
  },
);
