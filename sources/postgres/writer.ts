import { LEDGER_TABLE } from "../../core/change.ts";
import { isSqlFault, TabiyaError } from "../../core/errors.ts";
import type { CheckedWrite, Writer } from "../../core/source.ts";
import { printPlace } from "../../sql/write/names.ts";
import { changeStale, checkSameEffect, noUndo } from "../effect.ts";
import { stateOf } from "./errors.ts";
import { type Transaction, together } from "./transaction.ts";
import { tryWrite } from "./trial.ts";

const LEDGER = `public.${LEDGER_TABLE}`;

const CREATE_LEDGER = `CREATE TABLE ${LEDGER} (id text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`;

const RECORD = `INSERT INTO ${LEDGER} (id) VALUES ($1)`;

/** A serialization failure, and a deadlock. */
const CONCURRENT_CHANGE = /^40(?:001|P01)$/;

/** `begin` starts a transaction that can write, and that sees one snapshot throughout. */
export function postgresWriter(begin: () => Promise<Transaction>, maxRowsRead: number): Writer {
  async function within<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const transaction = await begin();
    try {
      return await work(transaction);
    } finally {
      await transaction.end();
    }
  }

  return {
    enable: () => within(makeLedger),

    preview: (write) => within((transaction) => tryWrite(transaction, write, maxRowsRead)),

    apply: (write, id, expected) =>
      within(async (transaction) => {
        await together([lock(transaction, write), transaction.query(RECORD, [id])]);
        checkSameEffect(await tryWrite(transaction, write, maxRowsRead), expected);
        await transaction.query("COMMIT");
      }).catch((error: unknown) => {
        throw CONCURRENT_CHANGE.test(stateOf(error)) ? changeStale() : error;
      }),

    // An insert waits for a transaction that is still committing the same id, where a read would not.
    isApplied: (id) =>
      within((transaction) => transaction.query(RECORD, [id])).then(
        () => false,
        (error: unknown) => stateOf(error) === "23505" || Promise.reject(error),
      ),

    undo: () => noUndo("PostgreSQL"),
  };
}

async function makeLedger(transaction: Transaction): Promise<void> {
  try {
    const { rows } = await transaction.query("SELECT to_regclass($1)", [LEDGER]);
    if (rows[0]?.[0] === null) {
      await together([transaction.query(CREATE_LEDGER), transaction.query("COMMIT")]);
    } else {
      await transaction.query(RECORD, [crypto.randomUUID()]);
    }
  } catch (error) {
    if (!isSqlFault(error)) {
      throw error;
    }
    throw new TabiyaError(
      "source_invalid",
      `Writes need a ledger that the role can insert into (${error.message}). As the owner, run: ${CREATE_LEDGER}; and grant the role INSERT on it.`,
    );
  }
}

/** Taken before the snapshot, so that no row arrives unseen between the comparison and a DROP. */
async function lock(transaction: Transaction, write: CheckedWrite): Promise<void> {
  if (write.kind === "schema" && write.before && write.affected !== undefined) {
    await transaction.query(`LOCK ${printPlace(write.table, "postgres")} IN ACCESS EXCLUSIVE MODE`);
  }
}
