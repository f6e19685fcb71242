import { TabiyaError } from "../core/errors.ts";
import type { Dialect, Schema } from "../core/schema.ts";
import type { CheckedRowChange, CheckedSchemaChange, CheckedWrite } from "../core/source.ts";
import { checkDepth, MAX_DEPTH } from "./limits.ts";
import { checkText } from "./parse.ts";
import { checkDefinition } from "./write/definition.ts";
import { checkInsert } from "./write/insert.ts";
import { parsePostgresWrite } from "./write/postgres/parse.ts";
import { parseSqliteWrite } from "./write/sqlite/parse.ts";
import { Target, type WriteOptions } from "./write/target.ts";
import type { Write } from "./write/tree.ts";
import { checkDelete, checkUpdate } from "./write/update.ts";

/** Passes one change to known tables, within its author's rights. Throws a `sql_*` error for anything else. */
export function guardWrite(text: string, schema: Schema, options: WriteOptions): CheckedWrite {
  return check(parseWrite(text, schema.dialect), schema, options) as CheckedWrite;
}

export function parseWrite(text: string, dialect: Dialect): Write {
  checkText(text);
  const write = dialect === "sqlite" ? parseSqliteWrite(text) : parsePostgresWrite(text);
  checkDepth(write, MAX_DEPTH);
  return write;
}

function check(
  node: Write,
  schema: Schema,
  options: WriteOptions,
): CheckedRowChange | CheckedSchemaChange {
  switch (node.kind) {
    case "insert":
      return checkInsert(node, new Target(node.target, schema, options));
    case "update":
      return checkUpdate(node, new Target(node.target, schema, options));
    case "delete":
      return checkDelete(node, new Target(node.target, schema, options));
    default:
      if (options.rights) {
        throw new TabiyaError(
          "sql_not_read_only",
          "An end user cannot create, alter or drop anything. Write an INSERT, UPDATE or DELETE.",
        );
      }
      return checkDefinition(node, schema, options.now);
  }
}
