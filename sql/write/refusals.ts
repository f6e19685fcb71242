import { TabiyaError } from "../../core/errors.ts";
import { unsupported } from "../refusals.ts";

export function notAllowed(what: string): TabiyaError {
  return new TabiyaError(
    "sql_not_read_only",
    `${what} is not allowed. A change is one INSERT, UPDATE or DELETE, or one CREATE, ALTER or DROP of a table, view or index.`,
  );
}

export function temporary(): TabiyaError {
  return unsupported("A temporary or unlogged object", "Create an ordinary one.");
}

export function severalAtOnce(): TabiyaError {
  return unsupported("Setting several columns from one subquery", "Set each on its own.");
}

export function unnamedConflict(): TabiyaError {
  return unsupported(
    "This form of ON CONFLICT",
    "Write one, and name inserted columns in it, as in ON CONFLICT (id) DO UPDATE SET ….",
  );
}
