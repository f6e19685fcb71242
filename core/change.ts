import type { Result } from "./result.ts";

export const CHANGE_KINDS = ["insert", "update", "delete", "schema"] as const;

/** What a write would do. Nothing has changed yet. */
export interface ChangePreview {
  kind: (typeof CHANGE_KINDS)[number];
  table: string;
  affectedRows: number;
  /** Further rows that triggers and foreign keys would change. Absent when there are none. */
  indirectRows?: number;
  /** Some of the affected rows as they are, and as they would be. */
  before: Result;
  after: Result;
  /** A digest of the whole effect. An approval is refused if it would now differ. */
  effect: string;
  /** The moment that "now" means in the SQL, so that approval writes the times that were shown. */
  previewedAt?: string;
}

export const CHANGE_STATES = ["pending", "applied", "undone", "expired"] as const;

export interface Change extends ChangePreview {
  state: (typeof CHANGE_STATES)[number];
  /** When it can no longer be approved. */
  expiresAt: string;
}

export const APPROVAL_LIFETIME_MS = 15 * 60 * 1000;

/** The table in which a live database records each change that was applied. No schema lists it. */
export const LEDGER_TABLE = "_tabiya_changes";

/** A change that took effect, as the log lists it. */
export interface ChangeEntry extends Pick<ChangePreview, "kind" | "table" | "affectedRows"> {
  answer: string;
  question: string;
  sql: string;
  indirectRows: number;
  state: "applied" | "undone";
  /** An end user's subject, or null for the tenant. */
  askedBy: string | null;
  /** The same, or `slack:TEAM:USER` for an approver in Slack. */
  approvedBy: string | null;
  approvedAt: string;
  undoneAt: string | null;
}

export interface ChangePage {
  changes: ChangeEntry[];
  next: string | null;
}
