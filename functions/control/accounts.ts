import { and, eq } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { readSettings } from "../../core/settings.ts";
import type { Env } from "../../durable-objects/env.ts";
import { type Limits, limitsInForce } from "../../durable-objects/meter/limits.ts";
import { apiKeys, databases, origins, tenants } from "../../migrations/schema.ts";
import type { SigningKey } from "../end-user-token.ts";
import { hashOf, worksAt } from "./keys.ts";

export interface AccountQuery {
  key: { apiKey: string } | { id: string };
  database: string | undefined;
  origin: string | undefined;
}

/** All that a request needs from the control plane. */
export interface Account {
  tenant: string;
  key: SigningKey;
  limits: Limits;
  /** The database that was asked about, if the tenant has it. */
  database?: { name: string; id: string };
  allowsOrigin: boolean;
}

/** The account of a key that works. It is one query and never cached, so a change holds at once. */
export async function findAccount(env: Env, query: AccountQuery): Promise<Account | undefined> {
  const { key, database = "", origin = "" } = query;
  const isKey = "id" in key ? eq(apiKeys.id, key.id) : eq(apiKeys.hash, hashOf(key.apiKey));
  const row = await drizzle(env.CONTROL)
    .select({
      tenant: apiKeys.tenantId,
      id: apiKeys.id,
      hash: apiKeys.hash,
      limits: tenants.limits,
      databaseId: databases.objectId,
      origin: origins.origin,
    })
    .from(apiKeys)
    .innerJoin(tenants, eq(tenants.id, apiKeys.tenantId))
    .leftJoin(databases, and(eq(databases.tenantId, tenants.id), eq(databases.name, database)))
    .leftJoin(origins, and(eq(origins.tenantId, tenants.id), eq(origins.origin, origin)))
    .where(and(isKey, worksAt(new Date())))
    .get();

  return (
    row && {
      tenant: row.tenant,
      key: { id: row.id, hash: row.hash },
      limits: limitsInForce(row.limits, readSettings(env)),
      database: row.databaseId === null ? undefined : { name: database, id: row.databaseId },
      allowsOrigin: row.origin !== null,
    }
  );
}
