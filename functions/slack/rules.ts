import { z } from "@hono/zod-openapi";
import { TabiyaError } from "../../core/errors.ts";
import { unwrap } from "../../core/outcome.ts";
import type { Env } from "../../durable-objects/env.ts";
import { slackId } from "../../slack/payloads.ts";
import { type Rules, termsIn } from "../../slack/rules.ts";
import { findDatabase } from "../control/databases.ts";
import { claimsSchema } from "../schemas/claims.ts";
import { databaseName } from "../schemas/databases.ts";

/** Well within a row of the control plane, which is read for every message. */
const MAX_RULES_LENGTH = 500_000;

const DEFAULTS: Omit<Rules, "database"> = {
  role: null,
  claims: {},
  approvers: [],
  allowGuests: false,
  allowShared: false,
  channels: {},
  users: {},
};

const role = z.string().min(1).max(200).nullable().describe("Null reads the whole database.");

// Strict throughout, since a misspelt `role` would open the whole database.
const terms = z.strictObject({
  database: databaseName,
  role,
  claims: claimsSchema,
  approvers: z.array(slackId).describe("The users who may approve a change."),
  allowGuests: z.boolean().describe("Answers guests, and people from other organisations."),
  allowShared: z.boolean().describe("Answers in channels shared with other organisations."),
});

export const rulesSchema = terms.extend({
  channels: z.record(slackId, terms.partial()).describe("What differs in a channel, by its id."),
  users: z
    .record(slackId, z.strictObject({ role, claims: claimsSchema.default({}) }))
    .describe("People with rights of their own, by their ids. They are answered in private."),
}) satisfies z.ZodType<Rules>;

export const newRulesSchema = rulesSchema.partial().required({ database: true });

/** Whole rules, once every database and role in them is known to exist. */
export async function checkedRules(
  env: Env,
  tenant: string,
  given: z.infer<typeof newRulesSchema>,
): Promise<Rules> {
  const rules = { ...DEFAULTS, ...given };
  if (JSON.stringify(rules).length > MAX_RULES_LENGTH) {
    throw new TabiyaError("request_too_large", "A workspace's rules may take 500 KB.");
  }

  const places = [rules, ...Object.keys(rules.channels).map((id) => termsIn(rules, id))];
  const people = Object.values(rules.users).map((own) => ({ ...own, database: rules.database }));
  const claimants = [rules, ...people, ...Object.values(rules.channels)];
  for (const { role = rules.role, claims = {} } of claimants) {
    if (role === null && Object.keys(claims).length > 0) {
      throw new TabiyaError("invalid_request", "claims: They restrict nothing without a role.");
    }
  }

  for (const [name, grants] of Map.groupBy([...places, ...people], (each) => each.database)) {
    const database = await findDatabase(env, tenant, name);
    for (const role of new Set(grants.flatMap((grant) => grant.role ?? []))) {
      unwrap(await database.access.checkRole({ tenant }, role));
    }
  }
  return rules;
}
