import type { Result } from "./result.ts";

/** What a write would do. Nothing has changed yet. */
export interface ChangePreview {
  kind: "insert" | "update" | "delete" | "schema";
  table: string;
  affectedRows: number;
  /** Some of the affected rows as they are, and as they would be. */
  before: Result;
  after: Result;
  /** A digest of the whole effect. An approval is refused if it would now differ. */
  effect: string;
}

export const CHANGE_STATES = ["pending", "applied", "undone", "expired"] as const;

export interface Change extends ChangePreview {
  state: (typeof CHANGE_STATES)[number];
  /** When it can no longer be approved. */
  expiresAt: string;
}

export const APPROVAL_LIFETIME_MS = 15 * 60 * 1000;
