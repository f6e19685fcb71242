import { TabiyaError } from "../../core/errors.ts";
import type { Caller } from "../../core/view.ts";
import type { RunAddress } from "../conversation/answer-id.ts";

const KEPT_FOR_MS = 24 * 60 * 60 * 1000;

export interface Claim {
  key: string;
  /** A digest of the request, to notice a key that is sent again with another one. */
  fingerprint: string;
  address: RunAddress;
}

/** The run that an `Idempotency-Key` stands for: the claim's own, unless the key was used in the last day. */
export function claimRun(sql: SqlStorage, { user }: Caller, claim: Claim): RunAddress {
  const { fingerprint, address } = claim;
  // Each end user has keys of their own. A header cannot hold a line break.
  const key = user === undefined ? claim.key : `${claim.key}\n${user.subject}`;
  createTable(sql);
  sql.exec("DELETE FROM claims WHERE made_at < ?", Date.now() - KEPT_FOR_MS);
  sql.exec(
    "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?)",
    key,
    fingerprint,
    address.conversation,
    address.run,
    Date.now(),
  );

  const winner = sql
    .exec<{ fingerprint: string; conversation: string; run: string }>(
      "SELECT fingerprint, conversation, run FROM claims WHERE key = ?",
      key,
    )
    .one();
  if (winner.fingerprint !== fingerprint) {
    throw new TabiyaError(
      "idempotency_key_reused",
      "This Idempotency-Key was sent before with a different request. Use a new key for each question.",
    );
  }
  return { conversation: winner.conversation, run: winner.run };
}

/** A key must not lead back to a deleted conversation, where its run would begin again under the same id. */
export function dropClaims(sql: SqlStorage, conversation: string): void {
  createTable(sql);
  sql.exec("DELETE FROM claims WHERE conversation = ?", conversation);
}

function createTable(sql: SqlStorage): void {
  sql.exec(`
    CREATE TABLE IF NOT EXISTS claims (
      key TEXT PRIMARY KEY, fingerprint TEXT, conversation TEXT, run TEXT, made_at INTEGER
    );
    CREATE INDEX IF NOT EXISTS claims_by_age ON claims (made_at)`);
}
