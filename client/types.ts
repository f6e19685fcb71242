import type { Answer, FinishedStep } from "../core/answer.ts";
import type { Feedback, VerifiedQuery } from "../core/examples.ts";
import type { Claim } from "../core/rights.ts";
import type { Column, Dialect, ForeignKey, Table } from "../core/schema.ts";

export interface Ask {
  question: string;
  /** Facts that help, such as what a term means. */
  evidence?: string;
  /** From an earlier answer, to follow it up or to reply to it. */
  conversation?: string;
  /** `auto` unless given. */
  preset?: string;
  /** Changes to the preset's parameters. */
  options?: Record<string, unknown>;
  /** How many questions may be asked back: 2 unless given, and none if false. */
  clarify?: boolean | number;
  maxRows?: number;
  maxCalls?: number;
  deadlineMs?: number;
  cache?: boolean;
  verified?: boolean;
  /** Adds the prompts, replies and findings to the answer. */
  trace?: boolean;
}

/** One `run`, a `step` as each ends, and then one `answer`. */
export type AskEvent =
  | { type: "run"; id: string; conversation: string }
  | { type: "step"; step: FinishedStep }
  | { type: "answer"; answer: Answer };

export interface Opinion {
  /** `down`, if only `sql` is given. */
  rating?: Feedback["rating"];
  /** The SQL that would have been right. */
  sql?: string;
  comment?: string;
  /** False leaves an API key's feedback for review. */
  accept?: boolean;
}

export interface Example extends VerifiedQuery {
  /** Why its SQL no longer fits the schema. */
  broken: string | null;
}

export interface Paging {
  limit?: number;
  /** An earlier page's `next`. */
  cursor?: string;
}

export interface ConversationPage {
  conversations: { id: string; title: string; subject: string | null; createdAt: string }[];
  next: string | null;
}

/** What the caller may read, with no row counts or samples. */
export interface VisibleSchema {
  database: string;
  dialect: Dialect;
  tables: (Pick<Table, "name" | "kind" | "description" | "primaryKey"> & {
    columns: (Omit<Column, "profile"> & { dateFormat?: string })[];
    foreignKeys: ForeignKey[];
  })[];
}

export interface TokenRequest {
  database: string;
  role: string;
  /** The values of the policy's `:names`. Whoever holds the token can read them. */
  claims?: Record<string, Claim>;
  /** Your id for the user. It owns their conversations and limits across tokens. */
  subject?: string;
  timezone?: string;
  /** In seconds: 15 minutes unless given. */
  expiresIn?: number;
}

export interface EndUserToken {
  token: string;
  subject: string;
  expiresAt: string;
}

/** A `File`, or bytes under a name. */
export type UploadFile = (Blob & { name: string }) | { name: string; data: Blob };
