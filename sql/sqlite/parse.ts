import type { ParseDiagnostic, Stmt } from "sqlite3-parser";
import { checkDepth, MAX_DEPTH } from "../limits.ts";
import { multipleStatements, noStatement, notReadOnly, syntaxError } from "../refusals.ts";
import type { Query } from "../tree.ts";
import { toQuery } from "./queries.ts";
import { syntaxAdvice } from "./syntax-advice.ts";
import { parser, type Token, tokensOf, withNamesQuoted } from "./tokens.ts";

const OTHER_STATEMENTS = new Set(
  `ALTER ANALYZE ATTACH BEGIN COMMIT CREATE DELETE DETACH DROP END EXPLAIN GRANT INSERT MERGE PRAGMA
   REINDEX RELEASE REPLACE REVOKE ROLLBACK SAVEPOINT TRUNCATE UPDATE VACUUM`.split(/\s+/),
);

export function parseSqlite(written: string): Query {
  const { statement, text } = parseStatement(written, checkStatementCount);
  if (statement.type !== "SelectStmt") {
    throw notReadOnly(statement.type.replace(/Stmt$/, "").toUpperCase());
  }
  return toQuery(statement.body, text);
}

/** One statement in the parser's own tree, and the text to which its spans point. */
export function parseStatement(
  written: string,
  checkTokens?: (tokens: Token[]) => void,
): { statement: Stmt; text: string } {
  // SQLite reads a byte order mark as a space.
  const source = written.replace(/^\uFEFF/, " ");
  const tokens = tokensOf(source);
  checkTokens?.(tokens);
  const text = withNamesQuoted(source, tokens);
  const parsed = parser.parse(text);
  if (parsed.status === "error") {
    throw describe(parsed.errors[0], text);
  }
  const [statement, another] = parsed.root.cmds;
  if (!statement) {
    throw noStatement();
  }
  if (another) {
    throw multipleStatements();
  }
  // The parser's tree has wrappers that ours lacks.
  checkDepth(statement, 2 * MAX_DEPTH);
  return { statement, text };
}

/** Works on tokens, so that a write or a second statement is named as such even when malformed. */
function checkStatementCount(tokens: Token[]): void {
  let state: "before" | "inside" | "after" = "before";
  for (const token of tokens) {
    if (token.name === "SEMI") {
      state = state === "before" ? "before" : "after";
    } else if (state === "after") {
      throw multipleStatements();
    } else if (state === "before" && OTHER_STATEMENTS.has(token.text.toUpperCase())) {
      throw notReadOnly(token.text.toUpperCase());
    } else {
      state = "inside";
    }
  }
}

function describe(error: ParseDiagnostic | undefined, text: string): Error {
  if (!error) {
    return noStatement();
  }
  const advice = syntaxAdvice(text, error.span.offset) ?? error.hints?.[0]?.message;
  const problem = error.message.replace(/: syntax error$/, "");
  return syntaxError(text, error.span.offset, advice ? `${problem}; ${advice}` : problem);
}
