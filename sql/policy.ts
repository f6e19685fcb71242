import { TabiyaError } from "../core/errors.ts";
import type { Policy, TableRule } from "../core/rights.ts";
import { qualifiedName, type Schema, type Table } from "../core/schema.ts";
import type { CheckedQuery } from "../core/source.ts";
import { mendQuotedWords } from "./guard/quoted-words.ts";
import { checkQuery, type Guarded, type GuardOptions } from "./guard.ts";
import { parseQuery } from "./parse.ts";
import { type Claims, fillClaims } from "./policy/claims.ts";
import { type Grant, grantsOf } from "./policy/grants.ts";
import { hiddenNameTest } from "./policy/hidden-names.ts";
import { restrictQuery } from "./policy/restrict.ts";
import { requalify } from "./policy/row-filter.ts";
import { visibleSchema, withoutDescriptions } from "./policy/visible-schema.ts";
import { unsupported } from "./refusals.ts";
import type { Expression, Query } from "./tree.ts";

/** A role's rules on one schema, with one user's claims filled in. */
export interface Rights {
  /** Only the tables and columns that the role sees. Check a user's SQL against this first. */
  visible: Schema;

  /** Rewrites a query that has passed against `visible`. Check the result against the whole schema. */
  restrict(tree: Query): Query;

  /** The condition on a table's rows, with its own columns qualified by `qualifier`. Absent when all are visible. */
  rowFilter(table: Table, qualifier: string): Expression | undefined;

  mayWrite(table: Table): boolean;
}

/** A role's rules on one schema. All the role's users share it. */
export class Role {
  readonly visible: Schema;
  /** The visible tables of which only some rows are, by `qualifiedName`. */
  readonly filtered: ReadonlySet<string>;
  /** True when a text names a table or column that the role does not see. */
  readonly namesHidden: (text: string) => boolean;
  readonly #schema: Schema;
  readonly #grants: Map<string, Grant>;

  /** A table whose rule does not fit the schema is hidden, as is any that is filtered through it. */
  constructor(rules: Record<string, TableRule>, schema: Schema) {
    const { grants } = grantsOf(rules, schema);
    const granted = visibleSchema(schema, grants);
    this.#schema = schema;
    this.#grants = grants;
    this.filtered = new Set([...grants].flatMap(([name, { filter }]) => (filter ? [name] : [])));
    this.namesHidden = hiddenNameTest(schema, granted);
    this.visible = withoutDescriptions(granted, this.namesHidden);
  }

  /** Throws `claim_missing` unless the claims serve every rule of the role. */
  rightsFor(claims: Claims): Rights {
    const schema = this.#schema;
    const grants = new Map<string, Grant>();
    for (const [name, grant] of this.#grants) {
      const filter = grant.filter && fillClaims(grant.filter, claims, schema.dialect);
      grants.set(name, filter ? { ...grant, filter } : grant);
    }
    return {
      visible: this.visible,
      restrict: (tree) => restrictQuery(tree, this.visible, grants),
      rowFilter(table, qualifier) {
        const grant = grants.get(qualifiedName(table));
        if (grant === undefined) {
          throw new TabiyaError("forbidden", "The role has no rights to that table.");
        }
        return grant.filter && requalify(grant.filter, grant.table, qualifier, schema);
      },
      mayWrite: (table) => grants.get(qualifiedName(table))?.write ?? false,
    };
  }
}

/** Where a policy does not fit a schema, each with its place. */
export function policyFaults({ roles }: Policy, schema: Schema): string[] {
  return Object.entries(roles).flatMap(([role, { tables }]) =>
    grantsOf(tables, schema).faults.map((fault) => `roles.${role}.tables.${fault}`),
  );
}

/** The guard for an end user. What it shows and what it refuses speak only of their own SQL. */
export function guardUnder(
  rights: Rights,
  text: string,
  schema: Schema,
  options: GuardOptions = {},
): Guarded {
  const parsed = parseQuery(text, schema.dialect);
  const tree = options.author === "model" ? mendQuotedWords(parsed, rights.visible) : parsed;
  const { sql, columns } = checkQuery(tree, rights.visible);
  const query = { ...checkRestricted(rights.restrict(tree), schema), columns };
  return { query, shown: tree === parsed ? text.trim() : sql };
}

/** `checkQuery` for a tree that holds a policy's text, whose refusals could name what is hidden. */
export function checkRestricted(tree: Query, schema: Schema): CheckedQuery {
  try {
    return checkQuery(tree, schema);
  } catch (error) {
    throw error instanceof TabiyaError
      ? unsupported(
          "Under a policy, this query",
          "Write a simpler one, with an alias for each table.",
        )
      : error;
  }
}
