import type { Dialect, Table } from "./schema.ts";

export const DATABASE_STATUSES = ["indexing", "ready", "failed"] as const;

type DatabaseStatus = (typeof DATABASE_STATUSES)[number];

export const SOURCE_KINDS = ["hosted", "d1", "postgres"] as const;

export const WRITE_MODES = ["off", "approve"] as const;

export interface DatabaseSettings {
  writes: (typeof WRITE_MODES)[number];
  /** An IANA name. It decides what "today" is. */
  timezone: string;
  /** Keeps every stored value out of prompts. */
  privateValues: boolean;
  /** The database whose policy, knowledge and verified queries this one uses. */
  like: string | null;
}

/** A database as its tenant sees it. */
export interface DatabaseSummary extends DatabaseSettings {
  name: string;
  source: (typeof SOURCE_KINDS)[number];
  dialect: Dialect;
  /** How preprocessing is going. Questions work in every status. */
  status: DatabaseStatus;
  progress: { job: string; status: DatabaseStatus; done: number; total: number }[];
  warnings: string[];
  /** When the schema was last read from the source. */
  refreshedAt: string;
  tables: Table[];
}

/** What a table or, when `column` is given, one of its columns means. */
export interface Description {
  table: string;
  column?: string | null;
  description: string;
}
