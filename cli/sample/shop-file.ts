import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { temporaryFolder } from "../temporary-folder.ts";
import { shopStatements } from "./shop.ts";

/** What a set of tasks calls the sample shop, to have it made rather than found. */
export const SHOP_NAME = "sample_shop";

/** Makes the sample shop as a SQLite file that lasts until the command ends, and gives its path. */
export function temporaryShop(): string {
  const path = join(temporaryFolder(), `${SHOP_NAME}.sqlite`);
  const database = new sqlite.Database(path);
  try {
    database.exec(["BEGIN", ...shopStatements(), "COMMIT"].join(";\n"));
  } finally {
    database.close();
  }
  return path;
}
