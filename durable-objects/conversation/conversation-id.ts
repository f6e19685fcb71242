import { type Env, objectById } from "../env.ts";
import type { Conversation } from "./conversation.ts";

const OBJECT_ID_LENGTH = 64;

/** The id of a conversation whose first answer may still be in its database's outbox. */
export function deferredId(conversation: string, database: string): string {
  return conversation + database;
}

/** The database object that a deferred conversation began in. */
export function outboxOf(id: string): string | undefined {
  return id.length === 2 * OBJECT_ID_LENGTH ? id.slice(OBJECT_ID_LENGTH) : undefined;
}

export function conversationObject(env: Env, id: string): DurableObjectStub<Conversation> {
  const own = outboxOf(id) === undefined ? id : id.slice(0, OBJECT_ID_LENGTH);
  return objectById(env.CONVERSATIONS, own);
}
