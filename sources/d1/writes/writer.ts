import { LEDGER_TABLE } from "../../../core/change.ts";
import { TabiyaError } from "../../../core/errors.ts";
import type { CheckedRowChange, CheckedWrite, Writer } from "../../../core/source.ts";
import { quoteText } from "../../../sql/quote.ts";
import { unsupported } from "../../../sql/refusals.ts";
import { around, changeStale, digestOf, leavesRights, noUndo, sampleOf } from "../../effect.ts";
import { type D1Connection, type D1Statement, runOne } from "../connection.ts";
import { admitWrite, type D1Parts, tooCostly } from "./admit-write.ts";
import {
  applyBatch,
  type Evidence,
  previewBatch,
  readReport,
  STOPS,
  wasStopped,
} from "./batches.ts";
import { packedSql, unpack } from "./packed.ts";

const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS ${LEDGER_TABLE} (
  id TEXT PRIMARY KEY, applied_at TEXT NOT NULL, affected_rows INTEGER NOT NULL)`;

/**
 * D1 has no hash function and no open transaction. So an approval reads the rows that decide its effect,
 * checks their digest here, and sends them back for the write's own batch to compare.
 */
export function d1Writer(parts: D1Parts): Writer {
  const { connection } = parts;

  async function prepare(checked: CheckedWrite): Promise<Prepared> {
    if (checked.kind === "schema") {
      throw unsupported("Changing the schema of a D1 database", "Use a D1 migration.");
    }
    const rows = await admitWrite(parts, checked);
    const evidence = await readEvidence(connection, checked, rows);
    const texts = evidence.map(({ packed }) => packed);
    return { write: checked, rows, evidence, digest: digestOf(checked, texts) };
  }

  return {
    async enable() {
      await runOne(connection, CREATE_LEDGER);
    },

    async preview(checked) {
      const { write, rows, evidence, digest } = await prepare(checked);
      const id = crypto.randomUUID();
      const { packed, ...counts } = await run(connection, previewBatch(write, rows, id)).then(
        () => Promise.reject(new Error("D1 committed a batch that ends in an error.")),
        (error: unknown) => readReport(error, id),
      );
      const before = sampleOf(write.columns, write.before ? unpack(evidence[0]?.packed ?? "") : []);
      return { digest, ...counts, before, after: sampleOf(write.columns, unpack(packed)) };
    },

    async apply(checked, id, expected) {
      const { write, rows, evidence, digest } = await prepare(checked);
      if (digest !== expected.digest) {
        throw changeStale();
      }
      await run(connection, applyBatch(write, rows, { id, evidence, expected }));
    },

    async isApplied(id) {
      const sql = `SELECT 1 FROM ${LEDGER_TABLE} WHERE id = ${quoteText(id)}`;
      return (await runOne(connection, sql)).length > 0;
    },

    undo: () => noUndo("D1"),
  };
}

interface Prepared {
  write: CheckedRowChange;
  rows: string;
  /** The stored rows come first, if any are read. */
  evidence: Evidence[];
  digest: string;
}

async function readEvidence(
  connection: D1Connection,
  { before, values, columns }: CheckedRowChange,
  rows: string,
): Promise<Evidence[]> {
  const reads = [
    ...(before ? [packedSql(around(before, rows), columns.length)] : []),
    ...(values ? [packedSql(around(values.query, rows), values.width)] : []),
  ];
  if (reads.length === 0) {
    return [];
  }
  try {
    const results = await connection.batch(reads.map((sql) => `SELECT ${sql} AS packed`));
    return reads.map((sql, at) => ({ sql, packed: String(results[at]?.[0]?.[0]) }));
  } catch (error) {
    const isTooLong = error instanceof TabiyaError && error.message.includes("limit of 2 MB");
    throw isTooLong ? tooCostly("its rows hold more than about 1 MB") : error;
  }
}

async function run(connection: D1Connection, batch: D1Statement[]): Promise<void> {
  try {
    await connection.batch(batch);
  } catch (error) {
    if (wasStopped(error, STOPS.stale)) {
      throw changeStale();
    }
    throw wasStopped(error, STOPS.hidden) ? leavesRights() : error;
  }
}
