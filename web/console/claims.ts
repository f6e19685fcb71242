import type { Claim, Policy } from "../../client/index.ts";

/** Quoted text and PostgreSQL's casts come first, so that what is left of `:name` is a claim. */
const CLAIM = /'[^']*'|"[^"]*"|::\w+|:([A-Za-z_]\w*)/g;

/** The names of the claims that a role's rules use. */
export function claimsOf({ tables }: Policy["roles"][string]): string[] {
  const matches = Object.values(tables).flatMap(({ where = "" }) => [...where.matchAll(CLAIM)]);
  return [...new Set(matches.flatMap(([, name]) => name ?? []))];
}

/** What was typed, as JSON if it is that, and otherwise as text. An id that a double would round stays text. */
export function readClaim(typed: string): Claim {
  try {
    const value: unknown = JSON.parse(typed);
    if (typeof value === "number") {
      return Math.abs(value) <= Number.MAX_SAFE_INTEGER && String(value) === typed ? value : typed;
    }
    return typeof value === "object" && !Array.isArray(value) ? typed : (value as Claim);
  } catch {
    return typed;
  }
}
