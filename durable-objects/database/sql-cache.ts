import { dependsOnDate } from "../../agents/recall/dates.ts";
import type { Conclusion } from "../../core/answer.ts";
import type { Result } from "../../core/result.ts";

const MAX_ENTRIES = 5_000;

/** A conclusion without its rows. Rows are never kept: the SQL runs again for each asker. */
export type Memo = Omit<Conclusion, keyof Result>;

/** A doubt or a mended value comes of the rows as they were: tomorrow the value may be stored as it was asked. */
export function isForToday(question: string, { sql, confidence, repairs = [] }: Memo): boolean {
  return (
    dependsOnDate(question, sql ?? "") ||
    (confidence !== undefined && confidence.level !== "high") ||
    repairs.some(({ kind }) => kind === "value")
  );
}

/** The SQL that answered earlier questions, by a digest of everything that went into it. */
export class SqlCache {
  readonly #storage: DurableObjectStorage;
  #hasTable = false;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  /** Part of every key, so that a run which began before `clear` stores nothing that can be found. */
  get generation(): number {
    return this.#storage.kv.get<number>("cache-generation") ?? 0;
  }

  get(key: string, today: string): Memo | undefined {
    const [row] = this.#sql.exec<{ memo: string }>(
      "SELECT memo FROM sql_cache WHERE key = ? AND (day IS NULL OR day = ?)",
      key,
      today,
    );
    return row && JSON.parse(row.memo);
  }

  /** With a `day`, the entry holds on that date only. The oldest entries make room. */
  put(key: string, memo: Memo, day: string | null): void {
    this.#sql.exec("REPLACE INTO sql_cache VALUES (?, ?, ?)", key, day, JSON.stringify(memo));
    this.#sql.exec("DELETE FROM sql_cache WHERE rowid <= last_insert_rowid() - ?", MAX_ENTRIES);
  }

  evict(key: string): void {
    this.#sql.exec("DELETE FROM sql_cache WHERE key = ?", key);
  }

  clear(): void {
    this.#storage.kv.put("cache-generation", this.generation + 1);
    this.#sql.exec("DELETE FROM sql_cache");
  }

  get #sql(): SqlStorage {
    const { sql } = this.#storage;
    if (!this.#hasTable) {
      sql.exec("CREATE TABLE IF NOT EXISTS sql_cache (key TEXT PRIMARY KEY, day TEXT, memo TEXT)");
      this.#hasTable = true;
    }
    return sql;
  }
}
