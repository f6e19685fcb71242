import { TabiyaError } from "../../core/errors.ts";
import { quoteName } from "../../sql/quote.ts";
import { quoted } from "../../sql/refusals.ts";
import { type Connection, SqliteError } from "./engine/connection.ts";

/** SQLite lets a DROP take what a view reads, and then refuses every ALTER TABLE until that view is gone. */
export function dropUnlessRead(connection: Connection, drop: string): void {
  const brokenAlready = brokenViews(connection);
  connection.run(drop);
  const [view] = brokenViews(connection).filter((name) => !brokenAlready.includes(name));
  if (view !== undefined) {
    throw new TabiyaError("sql_failed", `The view ${quoted(view)} reads it. Drop that view first.`);
  }
}

function brokenViews(connection: Connection): string[] {
  return connection
    .all("SELECT name FROM sqlite_master WHERE type = 'view'")
    .map(([name]) => String(name))
    .filter((name) => !opens(connection, name));
}

function opens(connection: Connection, view: string): boolean {
  try {
    connection.prepare(`SELECT * FROM ${quoteName(view)}`).finalize();
    return true;
  } catch (error) {
    if (error instanceof SqliteError) {
      return false;
    }
    throw error;
  }
}
