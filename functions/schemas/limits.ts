import { z } from "@hono/zod-openapi";
import {
  type LimitChanges,
  type Limits,
  MAX_REQUEST_KB,
  UNREACHED,
} from "../../durable-objects/meter/limits.ts";

const count = z.int().min(1).max(UNREACHED);
const amount = z.number().positive().max(UNREACHED);
const requestKb = z.int().min(1).max(MAX_REQUEST_KB).describe("Of a body that is not an upload.");

const quota = z.object({
  requestsPerSecond: amount.min(0.001),
  burst: count.describe("Requests that may come at once after a quiet spell."),
  concurrentRuns: count,
  dailyTokens: z.int().min(0).nullable().describe("In a UTC day. Null is no budget."),
});

const tenant = quota.extend({
  concurrentImports: count,
  databases: count,
  storageMb: amount.describe("Of all hosted files together."),
  requestKb,
  auditDays: amount.describe("How long the audit log keeps an entry."),
});

const user = quota.extend({ requestKb });

const groupBy = z.string().min(1).max(64).nullable().describe("The claim that groups users.");

export const limitsSchema = z
  .object({ tenant, group: quota, user, groupBy })
  .openapi("Limits") satisfies z.ZodType<Limits>;

export const limitChangesSchema = z
  .strictObject({
    tenant: changesTo(tenant).describe("Only the admin may change these."),
    group: changesTo(quota),
    user: changesTo(user),
    groupBy,
  })
  .partial()
  .describe("What is left out stays as it is, and null goes back to the default.")
  .openapi("LimitChanges") satisfies z.ZodType<LimitChanges>;

function changesTo(
  section: z.ZodObject<Record<string, z.ZodType<number | null>>>,
): z.ZodType<Record<string, number | null | undefined>> {
  const fields = Object.entries(section.shape).map(
    ([name, limit]) => [name, limit.nullish()] as const,
  );
  return z.strictObject(Object.fromEntries(fields));
}
