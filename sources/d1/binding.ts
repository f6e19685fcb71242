import { messageOf } from "../../core/errors.ts";
import type { D1Connection, D1Statement } from "./connection.ts";
import { d1Error } from "./errors.ts";

/** Reaches D1 through a Worker binding. D1 itself retries reads and ends them after 30 seconds. */
export function bindingConnection(db: D1Database): D1Connection {
  const prepare = (statement: D1Statement): D1PreparedStatement =>
    typeof statement === "string"
      ? db.prepare(statement)
      : db.prepare(statement.sql).bind(...statement.params);

  return {
    async batch(statements) {
      try {
        const replies = await db.batch<object>(statements.map(prepare));
        return replies.map(({ results }) => results.map((row) => Object.values(row)));
      } catch (error) {
        throw d1Error(messageOf(error));
      }
    },
  };
}
