import { TabiyaError } from "../../core/errors.ts";
import type { Schema } from "../../core/schema.ts";
import { functionNotAllowed, signatureOf, VOCABULARIES } from "../functions.ts";
import { quoted, unsupported } from "../refusals.ts";
import type { Query, TypeName } from "../tree.ts";
import { walk } from "../walk.ts";

/** Refuses any function, collation or type that the dialect's vocabulary does not list. */
export function checkVocabulary(query: Query, schema: Schema): void {
  const { dialect } = schema;
  walk(query, (node) => {
    if (node.kind === "call") {
      signatureOf(node, dialect);
    } else if (node.kind === "like" && (node.operator === "REGEXP" || node.operator === "MATCH")) {
      // These two only call a function that the application would have to supply.
      throw functionNotAllowed(node.operator.toLowerCase(), dialect);
    } else if (node.kind === "collate" && !VOCABULARIES[dialect].allowsCollation(node.collation)) {
      throw unsupported(`The collation ${quoted(node.collation)}`, "To ignore case, use lower().");
    } else if (node.kind === "cast") {
      checkTypes([node.type], schema);
    } else if (node.kind === "tableFunction") {
      checkTypes(node.columnTypes ?? [], schema);
    }
  });
}

export function checkTypes(types: TypeName[], schema: Schema): void {
  const refused = types.find((type) => !VOCABULARIES[schema.dialect].findType(type, schema));
  if (refused) {
    throw new TabiyaError(
      "sql_function_not_allowed",
      `A cast to ${quoted(refused.name)} is not allowed. Cast to a common type, such as text, ` +
        "numeric, integer, date or timestamp, or to the type of one of the database's columns.",
    );
  }
}
