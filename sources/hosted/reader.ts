import { TabiyaError } from "../../core/errors.ts";
import type { Budget } from "./budget.ts";
import { ACTION, STATUS, VERDICT } from "./engine/abi.ts";
import { Connection, SqliteError } from "./engine/connection.ts";
import type { EnginePool } from "./engine/engine-pool.ts";
import { rowBytes, type SqlValue } from "./engine/statement.ts";
import type { CreateFile, PagedFile } from "./paged-file.ts";
import { strictNames } from "./sql-text.ts";

export const CACHE_KIB = 6 * 1024;

/** Fuel for handing a value to JavaScript, where nothing is metered. */
export const FUEL_PER_VALUE = 300;

export const READS: ReadonlySet<number> = new Set([
  ACTION.select,
  ACTION.read,
  ACTION.function,
  ACTION.recursive,
]);

/** Where hosted SQL runs. */
export interface Host {
  pool: EnginePool;
  createFile: CreateFile;
}

/**
 * Runs reads on one file. Behind the guard stand an authorizer that denies all but reading, and
 * behind that a file that cannot be written.
 */
export class Reader {
  readonly #host: Host;
  readonly #file: PagedFile;
  #connection: Connection | undefined;
  #trusted = false;
  #fuelUsed = 0;

  constructor(host: Host, file: PagedFile) {
    this.#host = host;
    this.#file = file;
  }

  /** By the last statement, whether or not it failed. */
  get fuelUsed(): number {
    return this.#fuelUsed;
  }

  /** Passes each row to `take` until that returns false. */
  scan(sql: string, budget: Budget, take: (row: SqlValue[]) => boolean): void {
    this.#use(budget, (connection) =>
      connection.using(strictNames(sql), (statement) => {
        if (!statement.isPlainRead) {
          throw notReadOnly();
        }
        for (let wanted = true; wanted && statement.step(); ) {
          const row = statement.row();
          connection.engine.burn(FUEL_PER_VALUE * row.length + rowBytes(row));
          wanted = take(row);
        }
      }),
    );
  }

  /** For this project's own statements, which may read pragmas. */
  inspect(sql: string, budget: Budget): SqlValue[][] {
    return this.#use(budget, (connection) => this.#trusting(() => connection.all(sql)));
  }

  close(): void {
    this.#connection?.engine.stop();
    this.#connection = undefined;
  }

  #use<T>(budget: Budget, work: (connection: Connection) => T): T {
    const { pool, createFile } = this.#host;
    const warm = this.#connection && pool.resume(this.#connection.engine, budget);
    const kept = warm ? this.#connection : undefined;
    const engine = kept?.engine ?? pool.start(createFile, budget);
    try {
      this.#connection = kept ?? this.#prepare(new Connection(engine, this.#file, "readOnly"));
      return work(this.#connection);
    } catch (error) {
      if (this.#connection?.engine !== engine) {
        engine.stop();
      }
      throw error instanceof SqliteError ? translate(error) : error;
    } finally {
      this.#fuelUsed = engine.fuelUsed;
      pool.release(engine);
    }
  }

  #prepare(connection: Connection): Connection {
    connection.run(`PRAGMA cache_size = -${CACHE_KIB}`);
    connection.authorize((action, detail) => {
      // Full-text search asks whether the file has changed.
      const harmless = action === ACTION.pragma && detail(0) === "data_version";
      return this.#trusted || harmless || READS.has(action) ? VERDICT.allow : VERDICT.deny;
    });
    this.#trusting(() => connectVirtualTables(connection));
    return connection;
  }

  #trusting<T>(work: () => T): T {
    this.#trusted = true;
    try {
      return work();
    } finally {
      this.#trusted = false;
    }
  }
}

/** A virtual table prepares its writes when first used, which the authorizer would deny. */
export function connectVirtualTables(connection: Connection): void {
  const virtual = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0 LIMIT 1";
  if (connection.all(virtual).length > 0) {
    connection.run("PRAGMA table_list");
  }
}

function translate(error: SqliteError): TabiyaError {
  const refused = error.status === STATUS.notAuthorized || error.status === STATUS.readOnly;
  return refused ? notReadOnly() : new TabiyaError("sql_failed", error.message);
}

function notReadOnly(): TabiyaError {
  return new TabiyaError("sql_not_read_only", "Only statements that read are allowed.");
}
