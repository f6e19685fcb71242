import type * as Pg from "libpg-query";
import { unsupported } from "../../refusals.ts";
import type { TableReference } from "../../tree.ts";
import { temporary } from "../refusals.ts";

/** What the parser writes for an option that was not given. */
const UNSET = new Set<unknown>([
  "DROP_RESTRICT",
  "NO_CHECK_OPTION",
  "ONCOMMIT_NOOP",
  "SORTBY_DEFAULT",
  "SORTBY_NULLS_DEFAULT",
]);

/** PostgreSQL's definitions have a great many options. This refuses each that its caller does not read. */
export function checkFields<Node extends object>(
  node: Node,
  subject: string,
  known: (keyof Node)[],
): void {
  for (const [field, value] of Object.entries(node)) {
    if (field !== "location" && !UNSET.has(value) && !known.includes(field as keyof Node)) {
      const option = value === "DROP_CASCADE" ? "CASCADE" : `this option (${field})`;
      throw unsupported(`${subject} with ${option}`, "Leave it out.");
    }
  }
}

export function toTarget(node: Pg.RangeVar = {}): TableReference {
  const { catalogname, schemaname, relname = "", inh, relpersistence, alias } = node;
  if (relpersistence !== "p") {
    throw temporary();
  }
  if (catalogname !== undefined || !inh) {
    throw unsupported(inh ? "A database name before a table" : "ONLY");
  }
  return { kind: "table", namespace: schemaname, name: relname, alias: alias?.aliasname };
}
