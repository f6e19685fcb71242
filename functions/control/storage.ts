import { and, count, eq, isNull, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { TabiyaError } from "../../core/errors.ts";
import { type Env, objectById } from "../../durable-objects/env.ts";
import { databases } from "../../migrations/schema.ts";
import { limitsOf } from "./limits.ts";

/** Keeps one request well within the platform's limit on calls. */
const MEASURED_AT_ONCE = 100;

export interface StorageUsed {
  databases: number;
  bytes: number;
}

export async function storageOf(env: Env, tenant: string): Promise<StorageUsed> {
  await measureUnmeasured(env, tenant);
  const [used = { databases: 0, bytes: 0 }] = await drizzle(env.CONTROL)
    .select({ databases: count(), bytes: sql<number>`total(${databases.bytes})` })
    .from(databases)
    .where(eq(databases.tenantId, tenant));
  return used;
}

/**
 * Registers a database, or its new size, if the tenant's limits allow. What adds nothing always fits.
 * Call it once the source has been read, so that a bad one leaves no trace. The check and the change are
 * one statement, so uploads at the same moment cannot pass a limit together.
 */
export async function makeRoom(
  env: Env,
  tenant: string,
  name: string,
  bytes: number,
): Promise<void> {
  await measureUnmeasured(env, tenant);
  const limits = (await limitsOf(env, tenant)).tenant;
  const objectId = env.DATABASES.newUniqueId().toString();
  const { meta } = await drizzle(env.CONTROL).run(sql`
    INSERT INTO ${databases} (tenant_id, name, object_id, created_at, bytes)
    SELECT ${tenant}, ${name}, ${objectId}, ${Date.now()}, ${bytes}
    WHERE (
      SELECT count(*) FILTER (WHERE name <> ${name}) < max(${limits.databases}, count(*))
        AND total(bytes) FILTER (WHERE name <> ${name}) + ${bytes}
          <= max(${limits.storageMb * 1e6}, total(bytes))
      FROM ${databases} WHERE tenant_id = ${tenant}
    )
    ON CONFLICT DO UPDATE SET bytes = excluded.bytes`);

  if (meta.changes === 0) {
    const used = await storageOf(env, tenant);
    throw new TabiyaError(
      "storage_full",
      `There is no room for a database of ${bytes / 1e6} MB. This tenant has ${used.databases} of tenant.databases: ${limits.databases}, and ${used.bytes / 1e6} of tenant.storageMb: ${limits.storageMb}. Delete one, or ask the admin for more.`,
    );
  }
}

/** Has the database measured again before the next upload. */
export async function forgetSize(env: Env, tenant: string, name: string): Promise<void> {
  await drizzle(env.CONTROL)
    .update(databases)
    .set({ bytes: null })
    .where(and(eq(databases.tenantId, tenant), eq(databases.name, name)));
}

/** These include the databases that a release with no limit on storage stored. */
async function measureUnmeasured(env: Env, tenant: string): Promise<void> {
  const control = drizzle(env.CONTROL);
  const unmeasured = and(eq(databases.tenantId, tenant), isNull(databases.bytes));
  const rows = await control.select().from(databases).where(unmeasured).limit(MEASURED_AT_ONCE);
  for (const { name, objectId } of rows) {
    const file = await objectById(env.DATABASES, objectId).hostedFile({ tenant });
    const bytes = file.ok ? await objectById(env.HOSTED_FILES, file.value).size() : 0;
    await control
      .update(databases)
      .set({ bytes })
      .where(and(unmeasured, eq(databases.name, name)));
  }
}
