import type { DatabaseClient, Tabiya } from "../../client/index.ts";

/** Who is asking what database, and what they are shown. It only shapes the page: the server holds the rights. */
export interface Setting {
  api: Tabiya;
  database: DatabaseClient;
  /** False for an end user, whose feedback waits for review. */
  isTenant: boolean;
  canUndo: boolean;
  showsSql: boolean;
  showsTrace: boolean;
}
