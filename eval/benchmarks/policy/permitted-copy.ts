import { readFileSync, writeFileSync } from "node:fs";
import sqlite from "node-sqlite3-wasm";
import type { TableRule } from "../../../core/rights.ts";
import type { Table } from "../../../core/schema.ts";
import { quoteName } from "../../../sql/quote.ts";
import type { Random } from "../values/data.ts";

export const CLAIMS = { skipped: 2 };

export interface PermittedCopy {
  rules: Record<string, TableRule>;
  /** A SQLite file from which all else has been deleted. */
  bytes: Buffer;
}

/** Filters every table, about half through a parent. With `hides`, drops a column of about half of them. */
export function permittedCopy(
  original: string,
  tables: Table[],
  { scratch, hides, random }: { scratch: string; hides: boolean; random: Random },
): PermittedCopy {
  writeFileSync(scratch, readFileSync(original));
  const db = new sqlite.Database(scratch);
  db.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA foreign_keys = OFF");

  const rules: Record<string, TableRule> = {};
  for (const table of tables) {
    const where = conditionFor(table, Object.keys(rules), random);
    const filled = where.replace(":skipped", String(CLAIMS.skipped));
    db.exec(`DELETE FROM ${quoteName(table.name)} WHERE (${filled}) IS NOT TRUE`);
    rules[table.name] = { where };
  }
  for (const table of hides ? tables.filter(() => random(2) === 0) : []) {
    rules[table.name] = { ...rules[table.name], hide: dropColumn(db, table, random) };
  }
  db.close();
  return { rules, bytes: readFileSync(scratch) };
}

function conditionFor({ foreignKeys }: Table, filtered: string[], random: Random): string {
  const key = foreignKeys.find(({ references }) => filtered.includes(references.table));
  if (key === undefined || random(4) === 0) {
    return "rowid % 4 <> :skipped";
  }
  const { table, columns } = key.references;
  return `(${key.columns.map(quoteName)}) IN (SELECT ${columns.map(quoteName)} FROM ${quoteName(table)})`;
}

/** Gives the column, or none if SQLite cannot drop the one that was drawn, as when it is a key. */
function dropColumn(db: sqlite.Database, { name, columns }: Table, random: Random): string[] {
  const column = columns[random(columns.length)]?.name ?? "";
  try {
    db.exec(`ALTER TABLE ${quoteName(name)} DROP COLUMN ${quoteName(column)}`);
    return [column];
  } catch {
    return [];
  }
}
