import type { Settings } from "../core/settings.ts";
import type { Conversation } from "./conversation/conversation.ts";
import type { Database } from "./database/database.ts";
import type { HostedFile } from "./hosted-file.ts";
import type { Ledger } from "./meter/ledger.ts";
import type { Meter } from "./meter/meter.ts";
import type { Thread } from "./slack/thread.ts";

/** The bindings of `wrangler.toml`, with the settings and any bindings that the admin added as sources. */
export type Env = {
  CONTROL: D1Database;
  INDEXES: KVNamespace;
  /** Absent locally, where it has no simulation, and wherever the admin has not bound it. */
  VECTORS?: Vectorize;
  CONVERSATIONS: DurableObjectNamespace<Conversation>;
  DATABASES: DurableObjectNamespace<Database>;
  HOSTED_FILES: DurableObjectNamespace<HostedFile>;
  /** A tenant's meter and its ledger are named by its id. */
  METERS: DurableObjectNamespace<Meter>;
  LEDGERS: DurableObjectNamespace<Ledger>;
  SLACK_THREADS: DurableObjectNamespace<Thread>;
} & Partial<Record<keyof Settings, string>> &
  Record<string, unknown>;

export function objectById<T extends Rpc.DurableObjectBranded>(
  namespace: DurableObjectNamespace<T>,
  id: string,
): DurableObjectStub<T> {
  return namespace.get(namespace.idFromString(id));
}
