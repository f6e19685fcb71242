import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { TabiyaError } from "../../core/errors.ts";
import { NO_ROWS, type Result } from "../../core/result.ts";
import type { CheckedRowChange, CheckedWrite, Effect } from "../../core/source.ts";
import { printNames } from "../../sql/write/names.ts";
import { around, digestOf, evidenceOf, leavesRights, SAMPLE_FETCH, sampleOf } from "../effect.ts";
import { type Budget, MAX_DATABASE_BYTES } from "./budget.ts";
import { ACTION, VERDICT } from "./engine/abi.ts";
import { Connection, SqliteError } from "./engine/connection.ts";
import { rowBytes, type SqlValue } from "./engine/statement.ts";
import type { PagedFile } from "./paged-file.ts";
import { queryBudget } from "./query-budget.ts";
import { CACHE_KIB, connectVirtualTables, FUEL_PER_VALUE, type Host, READS } from "./reader.ts";
import { dropUnlessRead } from "./views.ts";

const ROW_CHANGES = new Set([...READS, ACTION.insert, ACTION.update, ACTION.delete]);

const SCHEMA_CHANGES = new Set([
  ...ROW_CHANGES,
  ACTION.createTable,
  ACTION.createView,
  ACTION.createIndex,
  ACTION.reindex,
  ACTION.alterTable,
  ACTION.dropTable,
  ACTION.dropVirtualTable,
  ACTION.dropView,
  ACTION.dropIndex,
  // A table's triggers go with it.
  ACTION.dropTrigger,
]);

/** Those that ALTER TABLE and full-text search ask by themselves. */
const HARMLESS_PRAGMAS = new Set(["data_version", "page_size", "quick_check"]);

/** What SQLite says of a foreign key that names no key, or a table that the file lacks. */
const BROKEN_KEY = /^(?:foreign key mismatch|no such table)/;

/**
 * Runs a write on a copy of a database, which is unusable after a failure. One query's fuel covers it all.
 * Foreign keys are enforced, unless SQLite finds that one of those concerned is broken.
 */
export function tryWrite(host: Host, copy: PagedFile, write: CheckedWrite): Effect {
  const budget: Budget = { ...queryBudget(), databaseBytes: MAX_DATABASE_BYTES };
  const engine = host.pool.start(host.createFile, budget);
  try {
    return new Trial(new Connection(engine, copy, "readWrite"), write).run();
  } catch (error) {
    throw error instanceof SqliteError ? new TabiyaError("sql_failed", error.message) : error;
  } finally {
    engine.stop();
    host.pool.release(engine);
  }
}

class Trial {
  readonly #connection: Connection;
  readonly #write: CheckedWrite;

  constructor(connection: Connection, write: CheckedWrite) {
    this.#connection = connection;
    this.#write = write;
  }

  run(): Effect {
    const write = this.#write;
    const statement = write.kind === "schema" ? write.sql : returning(write);
    this.#setUp(statement);

    const evidence = evidenceOf(write).map((sql) => this.#measure(sql));
    const digest = digestOf(write, evidence);
    if (write.kind === "schema") {
      const before = this.#sample(write.before?.sql);
      if (statement.startsWith("DROP")) {
        dropUnlessRead(this.#connection, statement);
      } else {
        this.#connection.run(statement);
      }
      const { indirectRows } = this.#counts();
      const affectedRows = evidence[0]?.rows ?? 0;
      return { digest, affectedRows, indirectRows, before, after: this.#sample(write.after) };
    }

    const before = write.before
      ? this.#sample(around(write.before, write.rows?.sql))
      : sampleOf(write.columns, []);
    const written: SqlValue[][] = [];
    this.#scan(statement, ([isVisible, ...row]) => {
      if (!isVisible) {
        throw leavesRights();
      }
      if (written.length < SAMPLE_FETCH) {
        written.push(row);
      }
    });
    return { digest, ...this.#counts(), before, after: sampleOf(write.columns, written) };
  }

  #setUp(statement: string): void {
    const connection = this.#connection;
    // The copy is thrown away after any failure, so nothing need be rolled back.
    connection.configure("defensive", false);
    connection.run("PRAGMA journal_mode = OFF");
    connection.configure("defensive", true);
    connection.run(`PRAGMA cache_size = -${CACHE_KIB}`);
    connectVirtualTables(connection);

    const allowed = this.#write.kind === "schema" ? SCHEMA_CHANGES : ROW_CHANGES;
    connection.authorize((action, detail) => {
      const isHarmless = action === ACTION.pragma && HARMLESS_PRAGMAS.has(detail(0));
      return isHarmless || allowed.has(action) ? VERDICT.allow : VERDICT.deny;
    });
    connection.configure("foreignKeys", true);
    try {
      connection.prepare(statement).finalize();
    } catch (error) {
      if (!(error instanceof SqliteError && BROKEN_KEY.test(error.message))) {
        throw error;
      }
      connection.configure("foreignKeys", false);
    }
  }

  #measure(sql: string): { rows: number; hash: string } {
    const hash = createHash("sha256");
    let rows = 0;
    this.#scan(sql, (row) => {
      rows += 1;
      hash.update(JSON.stringify(row.map(spell)));
    });
    return { rows, hash: hash.digest("hex") };
  }

  #sample(sql: string | undefined): Result {
    if (sql === undefined) {
      return NO_ROWS;
    }
    const rows: SqlValue[][] = [];
    const names = this.#scan(`${sql} LIMIT ${SAMPLE_FETCH}`, (row) => rows.push(row));
    return sampleOf(names, rows);
  }

  #counts(): { affectedRows: number; indirectRows: number } {
    const [[own, all] = []] = this.#connection.all("SELECT changes(), total_changes()");
    return { affectedRows: Number(own), indirectRows: Number(all) - Number(own) };
  }

  /** Returns the names of the columns. */
  #scan(sql: string, take: (row: SqlValue[]) => unknown): string[] {
    return this.#connection.using(sql, (statement) => {
      while (statement.step()) {
        const row = statement.row();
        this.#connection.engine.burn(FUEL_PER_VALUE * row.length + rowBytes(row));
        take(row);
      }
      return statement.columnNames();
    });
  }
}

function returning(write: CheckedRowChange): string {
  const statement = around(write.statement, write.rows?.sql);
  if (write.kind === "delete") {
    return statement;
  }
  return `${statement} RETURNING ${write.staysVisible ?? 1}, ${printNames(write.columns, "sqlite")}`;
}

/** Tells apart any two values that differ, in type or otherwise. */
function spell(value: SqlValue): string {
  return value instanceof Uint8Array
    ? Buffer.from(value).toString("hex")
    : `${typeof value} ${value}`;
}
