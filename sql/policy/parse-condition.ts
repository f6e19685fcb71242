import { TabiyaError } from "../../core/errors.ts";
import type { Dialect } from "../../core/schema.ts";
import { parseQuery } from "../parse.ts";
import { invalid } from "../refusals.ts";
import type { Expression, Node, Query } from "../tree.ts";
import { transform } from "../walk.ts";
import { isSlot, slotFor } from "./claims.ts";

/** What can hold a colon that starts no claim: strings, quoted names, comments and casts. */
const OPAQUE = {
  sqlite: /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*.*?\*\//,
  postgres: /\b[eE]'(?:\\.|[^\\'])*'|'[^']*'|"[^"]*"|\$(\w*)\$.*?\$\1\$|--[^\n]*|\/\*.*?\*\/|::/,
};

const CLAIM = /:[\p{L}_][\p{L}\p{N}_]*/u;

/** Parses a rule's `where`, leaving a slot for each `:claim`. */
export function parseCondition(text: string, dialect: Dialect): Expression {
  const tokens = new RegExp(`${OPAQUE[dialect].source}|${CLAIM.source}`, "gsu");
  // The parentheses make `IN :list` the same as `IN (:list)`.
  const marked = text.replace(tokens, (token) => (/^:[^:]/.test(token) ? `("${token}")` : token));

  const { body, orderBy, limit, offset } = parseAfterWhere(marked, dialect);
  if (body.kind !== "select" || body.where === undefined) {
    throw notOneCondition();
  }
  const clauses = [...body.groupBy, body.having, ...body.windows, ...orderBy, limit, offset];
  if (clauses.some((clause) => clause !== undefined)) {
    throw notOneCondition();
  }
  return transform(body.where, withSlots);
}

function parseAfterWhere(condition: string, dialect: Dialect): Query {
  try {
    return parseQuery(`SELECT 1 WHERE ${condition}`, dialect);
  } catch (error) {
    if (!(error instanceof TabiyaError)) {
      throw error;
    }
    // The position is one in a text that the author never saw.
    throw error.code === "sql_multiple_statements"
      ? notOneCondition()
      : invalid(error.message.replace(/ at line \d+, column \d+/, ""));
  }
}

function withSlots(node: Node): Node {
  if (node.kind === "column" && node.doubleQuoted && node.name.startsWith(":")) {
    return slotFor(node.name.slice(1));
  }
  if (node.kind === "quantified" && isSlot(node.set)) {
    const test = `${node.operator} ${node.quantifier}`;
    if (test === "= ANY" || test === "<> ALL") {
      return { kind: "inList", negated: test === "<> ALL", value: node.value, list: [node.set] };
    }
  }
  return node;
}

function notOneCondition(): TabiyaError {
  return invalid("It must be one condition, such as customer_id = :customer, with nothing after.");
}
