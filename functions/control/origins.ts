import { eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { Env } from "../../durable-objects/env.ts";
import { origins } from "../../migrations/schema.ts";

export async function listOrigins(env: Env, tenant: string): Promise<string[]> {
  const rows = await drizzle(env.CONTROL)
    .select()
    .from(origins)
    .where(eq(origins.tenantId, tenant))
    .orderBy(origins.origin);
  return rows.map(({ origin }) => origin);
}

export async function replaceOrigins(env: Env, tenantId: string, given: string[]): Promise<void> {
  const control = drizzle(env.CONTROL);
  await control.batch([
    control.delete(origins).where(eq(origins.tenantId, tenantId)),
    ...[...new Set(given)].map((origin) => control.insert(origins).values({ origin, tenantId })),
  ]);
}

export async function isAnyTenantsOrigin(env: Env, origin: string): Promise<boolean> {
  const query = drizzle(env.CONTROL).select().from(origins).where(eq(origins.origin, origin));
  return (await query.limit(1).get()) !== undefined;
}
