import { LRUCache } from "lru-cache";
import { unwrap } from "../../core/outcome.ts";
import type { Schema } from "../../core/schema.ts";
import type { DatabaseView } from "../../core/view.ts";
import type { Database } from "../database/database.ts";
import type { Briefed, Inquiry, Recalled } from "../database/inquiries.ts";
import type { RunRequest } from "./run.ts";

/** Characters of JSON. */
const MAX_HELD_SIZE = 8_000_000;

/** Conversations in one isolate share the schemas last sent to it. That only saves their transfer. */
const held = new LRUCache<string, { version: string; schema: Schema }>({ maxSize: MAX_HELD_SIZE });

export type Opening = Recalled | (Briefed & { view: DatabaseView });

/** Opens a run at its database object. `database` makes a stub for each call, as a restart breaks one. */
export async function openRun(
  database: () => DurableObjectStub<Database>,
  { caller: asker }: RunRequest,
  inquiry: Omit<Inquiry, "heldSchema">,
): Promise<Opening> {
  const holder = `${database().id} ${asker.user?.role ?? ""}`;
  const known = held.get(holder);
  const opened = unwrap<Recalled | Briefed>(
    await database().inquiries.open(asker, { ...inquiry, heldSchema: known?.version }),
  );
  if (opened.origin !== "model") {
    return opened;
  }

  const { version, json } = opened.schema;
  const schema: Schema = json === undefined ? known?.schema : JSON.parse(json);
  if (json !== undefined) {
    held.set(holder, { version, schema }, { size: json.length });
  }

  const { maxRows } = inquiry;
  const caller = { ...asker, rightsKey: opened.rightsKey };
  const view: DatabaseView = {
    schema,
    writable: opened.writable,
    privateValues: opened.privateValues,
    execute: async (sql) => unwrap(await database().execute(caller, sql, maxRows)),
    knowledge: async () => unwrap(await database().inquiries.knowledge(caller)),
    findValues: async (texts, limit) => unwrap(await database().findValues(caller, texts, limit)),
    findColumns: async (texts, limit) => unwrap(await database().findColumns(caller, texts, limit)),
    async findTables(question, limit) {
      const tables = unwrap(await database().findTables(caller, question, limit));
      return tables.map(({ name }) => name);
    },
  };
  return { ...opened, view };
}
