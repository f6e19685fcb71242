import { TabiyaError } from "../../core/errors.ts";
import type { Claim } from "../../core/rights.ts";
import type { Dialect } from "../../core/schema.ts";
import { quoted } from "../refusals.ts";
import type { Expression, InList, Node, NodeOf } from "../tree.ts";
import { mapChildren } from "../walk.ts";

/** Where a claim's value will go. Until then every pass over the tree takes it for a NULL. */
type Slot = NodeOf<"null"> & { claim: string };

export type Claims = Record<string, Claim>;

export function slotFor(claim: string): Slot {
  return { kind: "null", claim };
}

export function isSlot(node: Node): node is Slot {
  return "claim" in node;
}

/** Puts each claim in as a literal of the tree, so no value is ever read as SQL. */
export function fillClaims<Root extends Node>(root: Root, claims: Claims, dialect: Dialect): Root {
  const literals = ({ claim }: Slot): Expression[] =>
    [claimNamed(claim, claims)].flat().map((value) => literalOf(value, claim, dialect));

  const fill = (node: Node): Node => {
    if (node.kind === "inList") {
      const list = node.list.flatMap((item) => (isSlot(item) ? literals(item) : item));
      return list.length === 0 ? inNothing(node) : mapChildren({ ...node, list }, fill);
    }
    if (!isSlot(node)) {
      return mapChildren(node, fill);
    }
    const value = claimNamed(node.claim, claims);
    if (Array.isArray(value)) {
      throw unusable(node.claim, "must be one value, not a list");
    }
    return literalOf(value, node.claim, dialect);
  };
  return fill(root) as Root;
}

function claimNamed(name: string, claims: Claims): Claim {
  const value = Object.hasOwn(claims, name) ? claims[name] : undefined;
  if (value === undefined || value === null) {
    throw unusable(name, "is missing");
  }
  return value;
}

function literalOf(value: string | number | boolean, name: string, dialect: Dialect): Expression {
  if (typeof value === "boolean") {
    return dialect === "sqlite" ? numberOf(Number(value)) : { kind: "boolean", value };
  }
  if (typeof value === "string") {
    if (/[\0\p{Surrogate}]/u.test(value)) {
      throw unusable(name, "holds a NUL or an incomplete character");
    }
    return { kind: "string", value };
  }
  // JSON has already rounded such a number, perhaps to somebody else's id.
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    throw unusable(name, "is too large to be exact as a number, and must be a string");
  }
  return numberOf(value);
}

export function numberOf(value: number): Expression {
  const digits: Expression = { kind: "number", text: String(Math.abs(value)) };
  return value < 0 ? { kind: "unary", operator: "-", operand: digits } : digits;
}

/** PostgreSQL has no empty list. */
function inNothing({ negated }: InList): Expression {
  return { kind: "binary", operator: negated ? "<>" : "=", left: numberOf(0), right: numberOf(1) };
}

function unusable(name: string, problem: string): TabiyaError {
  return new TabiyaError(
    "claim_missing",
    `The claim ${quoted(name)}, which this role needs, ${problem}. Make a new token.`,
  );
}
