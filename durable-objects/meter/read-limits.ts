import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { readSettings } from "../../core/settings.ts";
import { tenants } from "../../migrations/schema.ts";
import type { Env } from "../env.ts";
import { type Limits, limitsInForce } from "./limits.ts";

/** Undefined once the tenant has been deleted. */
export async function readLimits(env: Env, tenant: string): Promise<Limits | undefined> {
  const row = await drizzle(env.CONTROL)
    .select({ limits: tenants.limits })
    .from(tenants)
    .where(eq(tenants.id, tenant))
    .get();
  return row && limitsInForce(row.limits, readSettings(env));
}
