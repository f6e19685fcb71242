import { conversationObject } from "../conversation/conversation-id.ts";
import { type Env, objectById } from "../env.ts";
import type { Roster } from "./roster.ts";

/** Lets queries and downloads that began on a replaced upload finish. */
const REPLACED_FILE_GRACE_MS = 60_000;

const BATCH_SIZE = 200;

/** The other objects that hold a database's data, so that none outlives its use. */
export class Dependents {
  readonly #kv: SyncKvStorage;
  readonly #env: Env;
  readonly #roster: Roster;

  constructor(kv: SyncKvStorage, env: Env, roster: Roster) {
    this.#kv = kv;
    this.#roster = roster;
    this.#env = env;
  }

  retireFile(id: string): void {
    this.#kv.put<RetiredFile>(`retired:${id}`, { id, due: Date.now() + REPLACED_FILE_GRACE_MS });
  }

  /** When retired files are due to be destroyed. */
  dueTimes(): number[] {
    return this.#retired().map(([, { due }]) => due);
  }

  async destroyRetiredFiles(dueBy: number): Promise<void> {
    for (const [key, { id, due }] of this.#retired()) {
      if (due <= dueBy) {
        await objectById(this.#env.HOSTED_FILES, id).destroy();
        this.#kv.delete(key);
      }
    }
  }

  async destroyConversation(id: string): Promise<void> {
    await conversationObject(this.#env, id).destroy();
    this.#roster.remove(id);
  }

  /** Destroys a batch of conversations. Returns true once none is left. */
  async destroySomeConversations(): Promise<boolean> {
    const batch = this.#roster.page({ limit: BATCH_SIZE }).conversations;
    await Promise.all(batch.map(({ id }) => this.destroyConversation(id)));
    return batch.length < BATCH_SIZE;
  }

  #retired(): [string, RetiredFile][] {
    return [...this.#kv.list<RetiredFile>({ prefix: "retired:" })];
  }
}

interface RetiredFile {
  id: string;
  due: number;
}
