import type { Schema } from "../../core/schema.ts";

/** A schema on its way to a conversation. A wide one takes megabytes, so it travels only when it is new there. */
export interface SchemaParcel {
  version: string;
  json?: string;
}

const versions = new WeakMap<Schema, string>();

export function schemaParcel(schema: Schema, held: string | undefined): SchemaParcel {
  const version = versions.get(schema) ?? crypto.randomUUID();
  versions.set(schema, version);
  return held === version ? { version } : { version, json: JSON.stringify(schema) };
}
