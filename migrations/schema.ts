import { getTableName } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const tenants = sqliteTable("tabiya_tenants", {
  id: text("id").primaryKey(),
  name: text("name").notNull(),
  createdAt: integer("created_at", { mode: "timestamp_ms" }).notNull(),
  /** Those that have been set, as `StoredLimits`. */
  limits: text("limits", { mode: "json" }),
});

export const apiKeys = sqliteTable(
  "tabiya_api_keys",
  {
    id: text("id").primaryKey(),
    tenantId: text("tenant_id")
      .notNull()
      .references(() => tenants.id),
    name: text("name").notNull(),
    /** SHA-256. A key is 256 random bits, so a slow hash would add nothing. */
    hash: text("hash").notNull().unique(),
    /** The key's first characters, to tell keys apart in a list. */
    prefix: text("prefix").notNull(),
    createdAt: integer("created_at", { mode: "timestamp_ms" }).notNull(),
    /** When the key stops working. In the future while a rotation's grace lasts. */
    revokedAt: integer("revoked_at", { mode: "timestamp_ms" }),
  },
  (table) => [index("tabiya_api_keys_by_tenant").on(table.tenantId)],
);

export const databases = sqliteTable(
  "tabiya_databases",
  {
    tenantId: text("tenant_id")
      .notNull()
      .references(() => tenants.id),
    name: text("name").notNull(),
    objectId: text("object_id").notNull(),
    createdAt: integer("created_at", { mode: "timestamp_ms" }).notNull(),
    /** The size of its hosted file, and 0 for a live source. Null until it has been measured. */
    bytes: integer("bytes"),
  },
  (table) => [primaryKey({ columns: [table.tenantId, table.name] })],
);

/** The sites whose pages may call the API. The origin comes first, since a preflight names no tenant. */
export const origins = sqliteTable(
  "tabiya_origins",
  {
    origin: text("origin").notNull(),
    tenantId: text("tenant_id")
      .notNull()
      .references(() => tenants.id, { onDelete: "cascade" }),
  },
  (table) => [
    primaryKey({ columns: [table.origin, table.tenantId] }),
    index("tabiya_origins_by_tenant").on(table.tenantId),
  ],
);

/** A Slack workspace belongs to one tenant, since its events name no other. */
export const slackLinks = sqliteTable(
  "tabiya_slack_links",
  {
    teamId: text("team_id").primaryKey(),
    tenantId: text("tenant_id")
      .notNull()
      .references(() => tenants.id, { onDelete: "cascade" }),
    /** The bot token, as a JWE. */
    sealedToken: text("sealed_token").notNull(),
    /** `Rules`, with a `format`. */
    rules: text("rules", { mode: "json" }).notNull(),
    linkedAt: integer("linked_at", { mode: "timestamp_ms" }).notNull(),
  },
  (table) => [index("tabiya_slack_links_by_tenant").on(table.tenantId)],
);

/** Installations by OAuth that have begun. */
export const slackInstalls = sqliteTable("tabiya_slack_installs", {
  /** SHA-256 of the `state`. */
  hash: text("hash").primaryKey(),
  tenantId: text("tenant_id")
    .notNull()
    .references(() => tenants.id, { onDelete: "cascade" }),
  rules: text("rules", { mode: "json" }).notNull(),
  expiresAt: integer("expires_at", { mode: "timestamp_ms" }).notNull(),
});

export function isControlPlaneTable(name: string): boolean {
  const tables = [tenants, apiKeys, databases, origins, slackLinks, slackInstalls];
  return tables.some((table) => getTableName(table) === name);
}
