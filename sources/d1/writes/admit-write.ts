import { TabiyaError } from "../../../core/errors.ts";
import type { CheckedRowChange } from "../../../core/source.ts";
import { parseQuery } from "../../../sql/parse.ts";
import { quoteName } from "../../../sql/quote.ts";
import { around } from "../../effect.ts";
import { Admission } from "../admission.ts";
import type { D1Connection } from "../connection.ts";
import type { Inspector } from "../inspector.ts";

const MAX_ROWS_WRITTEN = 20_000;

export interface D1Parts {
  connection: D1Connection;
  inspector: Inspector;
  maxRowsRead: number;
}

/** Bounds what a write would cost. Returns the SQL that must stand for its rows. */
export async function admitWrite(parts: D1Parts, write: CheckedRowChange): Promise<string> {
  const { connection, inspector, maxRowsRead } = parts;
  const admit = (sql: string, width: number): Promise<string> =>
    new Admission(connection, inspector, maxRowsRead).admitWhole(
      parseQuery(sql, "sqlite"),
      write.tables,
      width,
    );
  if (write.rows === undefined) {
    await admit("SELECT 1", 1);
    return "";
  }

  const rows = await admit(write.rows.sql, write.rows.columns.length);
  const [counted, plan = [], tables = []] = await connection.batch([
    `SELECT count(*) FROM (SELECT 1 FROM (${rows}) LIMIT ${MAX_ROWS_WRITTEN + 1})`,
    `EXPLAIN QUERY PLAN ${around(write.statement, rows)}`,
    "SELECT name FROM sqlite_master WHERE type = 'table'",
  ]);
  const count = Number(counted?.[0]?.[0]);
  if (count > MAX_ROWS_WRITTEN) {
    throw tooCostly(`it writes more than ${MAX_ROWS_WRITTEN.toLocaleString("en-US")} rows`);
  }
  if (write.onConflict !== undefined) {
    await admit(around(write.onConflict, write.rows.sql), 1);
  }
  if (write.before !== undefined && count > 0) {
    await checkScans(connection, scannedForEachRow(plan, tables), maxRowsRead / count);
  }
  return rows;
}

export function tooCostly(reason: string, advice = "Make it in parts."): TabiyaError {
  return new TabiyaError("query_too_costly", `The change was not run on D1: ${reason}. ${advice}`);
}

/** The statement's own tables go by labels in a plan. One under its own name is read to check a foreign key. */
function scannedForEachRow(plan: unknown[][], tables: unknown[][]): string[] {
  const names = new Set(tables.map(([name]) => name));
  return plan
    .map((step) => /^SCAN (.+?)(?: USING (?:COVERING )?INDEX .+)?$/s.exec(String(step.at(-1)))?.[1])
    .filter((name): name is string => names.has(name));
}

async function checkScans(
  connection: D1Connection,
  tables: string[],
  limit: number,
): Promise<void> {
  if (tables.length === 0) {
    return;
  }
  const share = Math.floor(limit / tables.length);
  const counts = await connection.batch(
    tables.map(
      (name) => `SELECT count(*) FROM (SELECT 1 FROM ${quoteName(name)} LIMIT ${share + 1})`,
    ),
  );
  const large = tables.find((_, at) => Number(counts[at]?.[0]?.[0]) > share);
  if (large !== undefined) {
    throw tooCostly(
      `for each of its rows it would read all of "${large}"`,
      "Make it in parts, or index that table's foreign key.",
    );
  }
}
