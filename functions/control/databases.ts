import { and, eq, type SQL } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { TabiyaError } from "../../core/errors.ts";
import type { Database } from "../../durable-objects/database/database.ts";
import { type Env, objectById } from "../../durable-objects/env.ts";
import { databaseLedger } from "../../durable-objects/meter/database-ledger.ts";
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

export async function deleteDatabase(env: Env, tenant: string, name: string): Promise<void> {
  const database = await findDatabase(env, tenant, name);
  await database.destroy();
  await databaseLedger(env, tenant, name).destroy();
  await drizzle(env.CONTROL)
    .delete(databases)
    .where(and(named(tenant, name), eq(databases.objectId, database.id.toString())));
}

function named(tenant: string, name: string): SQL | undefined {
  return and(eq(databases.tenantId, tenant), eq(databases.name, name));
}
