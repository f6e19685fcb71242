import type { Schema } from "../../core/schema.ts";

/** Characters of JSON that are cheaper to send with every question than to be asked for. */
const MAX_UNASKED = 100_000;

/** A schema on its way to a conversation, which asks for a wide one only if its isolate lacks that version. */
export interface SchemaParcel {
  version: string;
  json?: string;
}

const parcels = new WeakMap<Schema, Required<SchemaParcel>>();

export function wholeParcel(schema: Schema): Required<SchemaParcel> {
  const parcel = parcels.get(schema) ?? {
    version: crypto.randomUUID(),
    json: JSON.stringify(schema),
  };
  parcels.set(schema, parcel);
  return parcel;
}

export function lightParcel(schema: Schema): SchemaParcel {
  const { version, json } = wholeParcel(schema);
  return json.length > MAX_UNASKED ? { version } : { version, json };
}
