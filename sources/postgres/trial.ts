import { TabiyaError } from "../../core/errors.ts";
import { NO_ROWS, type Result } from "../../core/result.ts";
import { qualifiedName } from "../../core/schema.ts";
import type {
  CheckedRowChange,
  CheckedSchemaChange,
  CheckedWrite,
  Effect,
} from "../../core/source.ts";
import { printName } from "../../sql/print.ts";
import { unsupported } from "../../sql/refusals.ts";
import { printNames, printPlace } from "../../sql/write/names.ts";
import { cells, TARGET } from "../../sql/write/target.ts";
import {
  around,
  digestOf,
  evidenceOf,
  leavesRights,
  SAMPLE_FETCH,
  SAMPLE_LIMITS,
  sampleOf,
} from "../effect.ts";
import { checkCost, explain } from "./cost.ts";
import { type PreparedRead, prepareRead } from "./prepare.ts";
import { admitExtensionOperators } from "./search-path.ts";
import { type Transaction, together } from "./transaction.ts";
import { planUnchanged } from "./unchanged.ts";

const ROWS_WRITTEN =
  "SELECT coalesce(sum(n_tup_ins + n_tup_upd + n_tup_del), 0) FROM pg_stat_xact_user_tables";

const TABLE_OF_INDEX = `
  SELECT nspname, relname FROM pg_index JOIN pg_class AS c ON c.oid = indrelid
  JOIN pg_namespace AS n ON n.oid = relnamespace WHERE indexrelid = to_regclass($1)`;

const IS_FOREIGN = "SELECT 1 FROM pg_class WHERE oid = to_regclass($1) AND relkind = 'f'";

/** Makes a write in an open transaction, and says what it did. */
export function tryWrite(
  transaction: Transaction,
  write: CheckedWrite,
  maxRowsRead: number,
): Promise<Effect> {
  return new Trial(transaction, maxRowsRead).run(write);
}

class Trial {
  readonly #transaction: Transaction;
  readonly #maxRowsRead: number;

  constructor(transaction: Transaction, maxRowsRead: number) {
    this.#transaction = transaction;
    this.#maxRowsRead = maxRowsRead;
  }

  async run(write: CheckedWrite): Promise<Effect> {
    await this.#admit(write);
    const evidence = await together(evidenceOf(write).map((sql) => this.#measure(sql)));
    const effect =
      write.kind === "schema"
        ? await this.#changeSchema(write, Number(evidence[0]?.[0] ?? 0))
        : await this.#changeRows(write);
    return { ...effect, digest: digestOf(write, evidence) };
  }

  async #admit(write: CheckedWrite): Promise<void> {
    const transaction = this.#transaction;
    const statement =
      write.kind === "schema" ? write.sql : around(write.statement, write.rows?.sql);
    const planned = write.kind === "schema" ? (write.affected ?? "SELECT") : statement;
    const [, plan, foreign] = await planUnchanged(transaction, write.tables, () =>
      together([
        admitExtensionOperators(transaction, statement),
        explain(transaction, planned),
        transaction.query(IS_FOREIGN, [printPlace(write.table, "postgres")]),
      ]),
    );
    if (foreign.rows.length > 0) {
      throw unsupported("Changing a foreign table, where a preview might not be taken back,");
    }
    await checkCost(transaction, plan, this.#maxRowsRead);
  }

  /** The count of a query's rows, and a hash of them that no order affects. */
  async #measure(sql: string): Promise<(string | null)[]> {
    const hash = "encode(sha256(convert_to(ROW(tabiya_read.*)::text, 'UTF8')), 'hex')";
    const { rows } = await this.#transaction.query(
      `SELECT count(*), sum(('x' || left(${hash}, 16))::bit(64)::bigint) FROM (${sql}) AS tabiya_read`,
    );
    return rows[0] ?? [];
  }

  async #changeRows(write: CheckedRowChange): Promise<Omit<Effect, "digest">> {
    const transaction = this.#transaction;
    const table = printPlace(write.table, "postgres");
    const none = `SELECT ${printNames(write.columns, "postgres")} FROM ${table} LIMIT 0`;
    const stored = write.before ? around(write.before, write.rows?.sql) : none;
    const read = await this.#prepare(stored, write.columns);

    const [before, earlier, changed, , , later] = await together([
      transaction.query(read.sql),
      transaction.query(ROWS_WRITTEN),
      transaction.query(changingSql(write, read)),
      transaction.query("SET CONSTRAINTS ALL IMMEDIATE"),
      transaction.query("SET LOCAL search_path = pg_catalog"),
      transaction.query(ROWS_WRITTEN),
    ]);
    const [count, staysVisible] = changed.rows[0]?.slice(-2) ?? [];
    if (staysVisible === "f") {
      throw leavesRights();
    }
    const affectedRows = Number(count);
    const indirectRows = Number(later.rows[0]?.[0]) - Number(earlier.rows[0]?.[0]) - affectedRows;
    if (indirectRows < 0) {
      throw new TabiyaError("source_invalid", "Writes need PostgreSQL's track_counts to be on.");
    }
    const written = write.kind === "delete" || affectedRows === 0 ? [] : changed.rows;
    return {
      affectedRows,
      indirectRows,
      before: sampleOf(read.columns, before.rows.map(read.decode)),
      after: sampleOf(read.columns, written.map(read.decode)),
    };
  }

  async #changeSchema(
    write: CheckedSchemaChange,
    affectedRows: number,
  ): Promise<Omit<Effect, "digest">> {
    if (write.index) {
      await this.#checkIndex(write.index);
    }
    const before = await this.#sample(write.before?.sql);
    await this.#transaction.query(write.sql);
    return { affectedRows, indirectRows: 0, before, after: await this.#sample(write.after) };
  }

  async #checkIndex({ name, on }: { name: string; on: string[] }): Promise<void> {
    const { rows } = await this.#transaction.query(TABLE_OF_INDEX, [name]);
    const tables = rows.map(([namespace, table]) =>
      qualifiedName({ namespace: String(namespace), name: String(table) }),
    );
    if (!tables.some((table) => on.includes(table))) {
      throw new TabiyaError("sql_unknown_table", `There is no index ${name}.`);
    }
  }

  async #sample(sql: string | undefined): Promise<Result> {
    if (sql === undefined) {
      return NO_ROWS;
    }
    const { fields } = await this.#transaction.query(`${sql} LIMIT 0`);
    const names = fields.map(({ name }) => name);
    const read = await this.#prepare(sql, names);
    const { rows } = await this.#transaction.query(read.sql);
    return sampleOf(read.columns, rows.map(read.decode));
  }

  #prepare(sql: string, columns: string[]): Promise<PreparedRead> {
    const bounds = { ...SAMPLE_LIMITS, maxRowsRead: this.#maxRowsRead };
    return prepareRead(this.#transaction, { sql, columns, tables: [] }, bounds);
  }
}

/**
 * The write, giving a sample of its rows. Each ends with their count, and whether all stay visible.
 *
 * Triggers expect the role's own search path, and the statement was checked under `pg_catalog` alone.
 * So the path is put back by a condition that is evaluated after planning and before any row is written.
 */
function changingSql(write: CheckedRowChange, read: PreparedRead): string {
  const columns = write.columns.map((name) => `${TARGET}.${printName(name, "postgres")}`);
  const order = write.order.map((_, place) => `k${place}`);
  const returned = [...columns, ...write.order, `${write.staysVisible ?? "true"} IS TRUE`];
  return `
    WITH tabiya_changed(${[...cells(write.columns.length), ...order]}, visible) AS (
      ${around(write.statement, write.rows?.sql)} RETURNING ${returned.join(", ")}
    )
    SELECT ${read.cells.join(", ")}, totals.*
    FROM (SELECT count(*), bool_and(visible) FROM tabiya_changed) AS totals LEFT JOIN (
      SELECT * FROM tabiya_changed ${order.length > 0 ? `ORDER BY ${order}` : ""} LIMIT ${SAMPLE_FETCH}
    ) AS sample ON true
    WHERE (SELECT set_config('search_path', NULL, true)) IS NOT NULL`;
}
