import type { Claim } from "../../core/rights.ts";
import type { Caller } from "../../core/view.ts";
import { digestOf } from "../digest.ts";
import type { Limits, Quota } from "./limits.ts";

/** A user, a group or the tenant, whose quota a request counts toward. */
export interface Spender {
  kind: "user" | "group" | "tenant";
  /** Never depends on the token, so a new token is no fresh start. */
  id: string;
  quota: Quota;
}

/** Narrowest first, so that a refusal names the limit that the caller can do most about. */
export function spendersOf({ user }: Caller, limits: Limits): Spender[] {
  const spenders: Spender[] = [];
  if (user !== undefined) {
    spenders.push({ kind: "user", id: `user:${user.subject}`, quota: limits.user });
  }
  if (user !== undefined && limits.groupBy !== null) {
    const claim = Object.hasOwn(user.claims, limits.groupBy) ? user.claims[limits.groupBy] : [];
    const id = `group:${digestOf([limits.groupBy, valuesOf(claim)])}`;
    spenders.push({ kind: "group", id, quota: limits.group });
  }
  return [...spenders, { kind: "tenant", id: "tenant", quota: limits.tenant }];
}

/** 7, "7" and [7] are one group. So are all who lack the claim. */
function valuesOf(claim: Claim = []): string[] {
  return [...new Set([claim].flat().map(String))].sort();
}
