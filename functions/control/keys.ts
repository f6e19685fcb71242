import { createHash, randomBytes } from "node:crypto";
import { and, eq, gt, isNull, or, type SQL } from "drizzle-orm";
import { drizzle } from "drizzle-orm/d1";
import { TabiyaError } from "../../core/errors.ts";
import type { Env } from "../../durable-objects/env.ts";
import { apiKeys } from "../../migrations/schema.ts";

type KeyRow = typeof apiKeys.$inferSelect;

export interface KeySummary {
  id: string;
  name: string;
  prefix: string;
  createdAt: string;
  revokedAt: string | null;
}

export type NewKey = KeySummary & { apiKey: string };

/** A key and the row to store for it. The key itself is never stored. */
export function mintKey(tenantId: string, name: string): { row: KeyRow; key: NewKey } {
  const apiKey = `tby_${randomBytes(32).toString("base64url")}`;
  const row = {
    id: crypto.randomUUID(),
    tenantId,
    name,
    hash: hashOf(apiKey),
    prefix: apiKey.slice(0, 10),
    createdAt: new Date(),
    revokedAt: null,
  };
  return { row, key: { ...summaryOf(row), apiKey } };
}

export async function createKey(env: Env, tenant: string, name: string): Promise<NewKey> {
  const { row, key } = mintKey(tenant, name);
  await drizzle(env.CONTROL).insert(apiKeys).values(row);
  return key;
}

export async function listKeys(env: Env, tenant: string): Promise<KeySummary[]> {
  const rows = await drizzle(env.CONTROL)
    .select()
    .from(apiKeys)
    .where(eq(apiKeys.tenantId, tenant))
    .orderBy(apiKeys.createdAt);
  return rows.map(summaryOf);
}

/** Makes a key's successor, and ends the key once `graceSeconds` have passed. */
export async function rotateKey(
  env: Env,
  tenant: string,
  id: string,
  graceSeconds: number,
): Promise<NewKey> {
  const old = await requireKey(env, tenant, id);
  if (old.revokedAt !== null) {
    throw new TabiyaError("conflict", "This key was already revoked or rotated. Create a new one.");
  }

  const control = drizzle(env.CONTROL);
  const { row, key } = mintKey(tenant, old.name);
  const revokedAt = new Date(Date.now() + graceSeconds * 1000);
  await control.batch([
    control.insert(apiKeys).values(row),
    control
      .update(apiKeys)
      .set({ revokedAt })
      .where(and(eq(apiKeys.id, id), worksAt(revokedAt))),
  ]);
  return key;
}

export async function revokeKey(env: Env, tenant: string, id: string): Promise<void> {
  await requireKey(env, tenant, id);
  const now = new Date();
  await drizzle(env.CONTROL)
    .update(apiKeys)
    .set({ revokedAt: now })
    .where(and(eq(apiKeys.id, id), worksAt(now)));
}

async function requireKey(env: Env, tenant: string, id: string): Promise<KeyRow> {
  const row = await drizzle(env.CONTROL)
    .select()
    .from(apiKeys)
    .where(and(eq(apiKeys.id, id), eq(apiKeys.tenantId, tenant)))
    .get();
  if (row === undefined) {
    throw new TabiyaError("not_found", "There is no such key.");
  }
  return row;
}

export function worksAt(time: Date): SQL | undefined {
  return or(isNull(apiKeys.revokedAt), gt(apiKeys.revokedAt, time));
}

export function hashOf(apiKey: string): string {
  return createHash("sha256").update(apiKey).digest("hex");
}

function summaryOf({ id, name, prefix, createdAt, revokedAt }: KeyRow): KeySummary {
  return {
    id,
    name,
    prefix,
    createdAt: createdAt.toISOString(),
    revokedAt: revokedAt?.toISOString() ?? null,
  };
}
