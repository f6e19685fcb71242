import type { ResultLimits } from "../../core/result.ts";
import type { CheckedQuery } from "../../core/source.ts";
import type { EngineColumn, EngineValue } from "../result-builder.ts";
import { checkCost, explain } from "./cost.ts";
import { admitExtensionOperators } from "./search-path.ts";
import { type TextRow, type Transaction, together } from "./transaction.ts";
import { planUnchanged } from "./unchanged.ts";
import { type Codec, codecFor } from "./values.ts";

export interface Bounds {
  maxRowsRead: number;
  maxRows?: number;
  maxCellLength: number;
}

export interface PreparedRead {
  /** The query, wrapped so that the server sends one row and one character more than the bounds: enough to tell a cut. */
  sql: string;
  columns: EngineColumn[];
  /** What `sql` selects from columns named `c0`, `c1` and so on. */
  cells: string[];
  decode(row: TextRow): EngineValue[];
}

/** Plans a query and learns its columns' types, in one round trip and without running it. */
export async function prepareRead(
  transaction: Transaction,
  query: Pick<CheckedQuery, "sql" | "columns" | "tables">,
  { maxRowsRead, maxRows, maxCellLength }: Bounds,
): Promise<PreparedRead> {
  // Columns go by position, as their names can repeat.
  const aliases = query.columns.map((_, index) => `c${index}`);
  const limited = (limit: string): string =>
    `(SELECT * FROM (${query.sql}\n) AS q ${limit}) AS q${aliases.length > 0 ? `(${aliases})` : ""}`;
  // Either clause keeps the planner from copying the query's expressions into the wrapper's.
  const rows = limited(maxRows === undefined ? "OFFSET 0" : `LIMIT ${maxRows + 1}`);

  const [, plan, codecs] = await planUnchanged(transaction, query.tables, () =>
    together([
      admitExtensionOperators(transaction, query.sql),
      explain(transaction, `SELECT * FROM ${rows}`),
      readCodecs(transaction, limited("LIMIT 0"), aliases),
    ]),
  );
  await checkCost(transaction, plan, maxRowsRead);

  const cells = codecs.map(
    (codec, index) => `${codec.select(`c${index}`, maxCellLength + 1)} AS c${index}`,
  );
  return {
    sql: `SELECT ${cells.join(", ")} FROM ${rows}`,
    cells,
    columns: query.columns.map((name, index) => ({ name, type: codecs[index]?.type })),
    decode: (row) =>
      codecs.map((codec, index) => {
        const text = row[index] ?? null;
        return text === null ? null : codec.decode(text);
      }),
  };
}

/**
 * SQL for as many of a read's rows as fit in `maxBytes`. A last column says whether the row fitted:
 * the first that does not is sent empty, and none after it.
 */
export function withinBytes({ sql, columns }: PreparedRead, limits: ResultLimits): string {
  const cells = columns.map((_, index) => `c${index}`);
  const sizes = cells.map((cell) => `coalesce(octet_length(${cell}::text), 0)`);
  const size = [3 * cells.length, ...sizes].join(" + ");
  const limit = limits.maxRows + 1;
  // Only a LIMIT stops a plan early, so the row that does not fit is copied until the LIMIT is met.
  return `
    SELECT ${[...cells.map((cell) => `CASE WHEN fits THEN ${cell} END`), "fits"].join(", ")}
    FROM (
      SELECT *, generate_series(1, CASE WHEN fits THEN 1 ELSE ${limit} END) AS copy
      FROM (
        SELECT *, sum(${size}) OVER (ROWS UNBOUNDED PRECEDING) <= ${limits.maxBytes} AS fits
        FROM (${sql} OFFSET 0) AS cut
      ) AS summed
      LIMIT ${limit}
    ) AS copied
    WHERE copy = 1`;
}

/** A reply's header names each column's type. An outer join adds a row, to carry the types' categories. */
async function readCodecs(
  transaction: Transaction,
  noRows: string,
  aliases: string[],
): Promise<Codec[]> {
  const categories = `(
    SELECT string_agg((SELECT typcategory::text FROM pg_type WHERE oid = type), '' ORDER BY position)
    FROM unnest(ARRAY[${aliases.map((alias) => `pg_typeof(${alias})`)}]::oid[])
      WITH ORDINALITY AS types(type, position))`;
  const { fields, rows } = await transaction.query(
    `SELECT ${[categories, ...aliases]} FROM (SELECT) AS one LEFT JOIN ${noRows} ON true`,
  );
  return fields
    .slice(1)
    .map(({ dataTypeID }, index) => codecFor(dataTypeID, rows[0]?.[0]?.[index]));
}
