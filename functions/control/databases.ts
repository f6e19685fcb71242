import { and, eq, type SQL } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import type { DatabaseSummary } from "../../core/database.ts";
import { TabiyaError } from "../../core/errors.ts";
import { unwrap } from "../../core/outcome.ts";
import type { Attachment, Database } from "../../durable-objects/database/database.ts";
import { type Env, objectById } from "../../durable-objects/env.ts";
import { databases } from "../../migrations/schema.ts";

export async function findDatabase(
  env: Env,
  tenant: string,
  name: string,
): Promise<DurableObjectStub<Database>> {
  const row = await drizzle(env.CONTROL).select().from(databases).where(named(tenant, name)).get();
  if (row === undefined) {
    throw noDatabaseNamed(name);
  }
  return objectById(env.DATABASES, row.objectId);
}

export function noDatabaseNamed(name: string): TabiyaError {
  return new TabiyaError("not_found", `There is no database named "${name}".`);
}

export async function listDatabases(
  env: Env,
  tenant: string,
): Promise<{ name: string; createdAt: string }[]> {
  const rows = await drizzle(env.CONTROL)
    .select()
    .from(databases)
    .where(eq(databases.tenantId, tenant))
    .orderBy(databases.name);
  return rows.map(({ name, createdAt }) => ({ name, createdAt: createdAt.toISOString() }));
}

/** Creates the database, or replaces its source. Called once the source has been read, so a bad one leaves no trace. */
export async function attachSource(
  env: Env,
  tenant: string,
  attachment: Attachment,
): Promise<DatabaseSummary> {
  const { name } = attachment;
  const objectId = env.DATABASES.newUniqueId().toString();
  await drizzle(env.CONTROL)
    .insert(databases)
    .values({ tenantId: tenant, name, objectId, createdAt: new Date() })
    .onConflictDoNothing();

  const database = await findDatabase(env, tenant, name);
  return unwrap(await database.attach({ tenant }, attachment));
}

export async function deleteDatabase(env: Env, tenant: string, name: string): Promise<void> {
  const database = await findDatabase(env, tenant, name);
  await database.destroy();
  await drizzle(env.CONTROL)
    .delete(databases)
    .where(and(named(tenant, name), eq(databases.objectId, database.id.toString())));
}

function named(tenant: string, name: string): SQL | undefined {
  return and(eq(databases.tenantId, tenant), eq(databases.name, name));
}
