import { isSqlFault } from "../../core/errors.ts";
import type { CheckedTable } from "../../core/source.ts";
import type { Query } from "../../sql/tree.ts";
import type { D1Connection } from "./connection.ts";
import type { Bill } from "./cost/bill.ts";
import type { CellLengths } from "./cost/cell-lengths.ts";
import { estimate } from "./cost/estimate.ts";
import { isProbeItself, type Probe, probeQuery } from "./cost/probes.ts";
import type { QueryFacts } from "./cost/query-facts.ts";
import { statisticSql } from "./cost/table-statistics.ts";
import type { Inspection, Inspector } from "./inspector.ts";
import { type Page, type PageRequest, pageSql, toPage } from "./page.ts";
import { statementOf } from "./statement.ts";

/** The limits tried for a recursive CTE. It gets the highest that the budget allows. */
const RECURSION_ROWS = [
  1_000_000, 500_000, 200_000, 100_000, 50_000, 20_000, 10_000, 5_000, 2_000, 1_000, 500, 200, 100,
  50, 20,
];

/** Nothing more is measured to raise a recursion's limit past this. */
const AMPLE_RECURSION_ROWS = 10_000;

/** A search for long cells stops early enough for this many to fit in a budget. */
const LENGTH_PASSES = 4;

const MAX_PROBES = 8;
const MAX_CANDIDATES = 40;

const EVERY_ROW = 1e15;

const PROBE_PAGE: PageRequest = {
  width: 3,
  offset: 0,
  maxRows: 1,
  maxBytes: 1_000,
  maxCellLength: Infinity,
};

/**
 * Runs a query only once its cost is bounded. Where cheap bounds are too loose it measures the data,
 * within one further budget of the same size, and another for its cells' lengths.
 */
export class Admission {
  readonly #connection: D1Connection;
  readonly #inspector: Inspector;
  readonly #maxRowsRead: number;
  #probesLeft = MAX_PROBES;
  /** The part of the measuring budget that is left. */
  #shareLeft = 1;

  constructor(connection: D1Connection, inspector: Inspector, maxRowsRead: number) {
    this.#connection = connection;
    this.#inspector = inspector;
    this.#maxRowsRead = maxRowsRead;
  }

  /** `share` is the part of the budget that the page could have taken. */
  async fetch(
    query: Query,
    checked: CheckedTable[],
    request: PageRequest,
  ): Promise<Page & { share: number }> {
    const inspection = await this.#inspector.inspect(query, checked, request);
    const { sql, share } = await this.#admit(inspection, request, false);
    const rows = await this.#inspector.run(pageSql(sql, request), inspection.used);
    return { ...toPage(rows, request), share };
  }

  /** The SQL to run in a query's place, once reading all of its rows is known to fit the budget. */
  async admitWhole(query: Query, checked: CheckedTable[], width: number): Promise<string> {
    const request = { ...PROBE_PAGE, width, maxRows: EVERY_ROW };
    const inspection = await this.#inspector.inspect(query, checked, request);
    return (await this.#admit(inspection, request, false)).sql;
  }

  async #admit(
    inspection: Inspection,
    request: PageRequest,
    isProbe: boolean,
  ): Promise<{ sql: string; share: number }> {
    const { shape, plan, facts } = inspection;
    const rowsWanted = request.offset + request.maxRows + 1;
    const billAt = (recursionRows: number): Bill =>
      estimate({ shape, plan, facts, recursionRows, rowsWanted });
    const shareOf = (bill: Bill): number => bill.shareOf(this.#maxRowsRead);
    const fits = (bill: Bill): boolean => shareOf(bill) <= (isProbe ? this.#shareLeft / 2 : 1);

    const recurses = [...shape.subqueries.values()].some(({ recursive }) => recursive);
    let bill = billAt(AMPLE_RECURSION_ROWS);
    const couldHelp = (probe: Probe): boolean =>
      !(isProbe && isProbeItself(probe)) &&
      facts.supposing(probe, () => shareOf(billAt(AMPLE_RECURSION_ROWS))) < 0.9 * shareOf(bill);
    while (!fits(bill) && (await this.#measure(facts, couldHelp))) {
      bill = billAt(AMPLE_RECURSION_ROWS);
    }

    for (const recursionRows of recurses ? RECURSION_ROWS : [0]) {
      bill = recurses ? billAt(recursionRows) : bill;
      if (fits(bill)) {
        if (await this.#measureLengths(facts.lengths, () => fits(billAt(recursionRows)))) {
          return this.#admit(inspection, request, isProbe);
        }
        return { sql: statementOf(shape, recursionRows), share: shareOf(bill) };
      }
    }
    throw bill.refusal(this.#maxRowsRead);
  }

  /** False when nothing is left that is worth measuring. */
  async #measure(facts: QueryFacts, couldHelp: (probe: Probe) => boolean): Promise<boolean> {
    if (await this.#measureTables(facts)) {
      return true;
    }
    const candidates = this.#probesLeft > 0 ? facts.wantedProbes().slice(0, MAX_CANDIDATES) : [];
    const probe = candidates.find(couldHelp);
    if (probe) {
      this.#probesLeft -= 1;
      facts.learnProbe(probe, await this.#answer(probe));
    }
    return probe !== undefined;
  }

  /** Measures the wanted counts and spreads that the budget allows, in one round trip. */
  async #measureTables(facts: QueryFacts): Promise<boolean> {
    const wanted = facts.takeStatistics(({ table, columns }) => {
      // A count stops at the limit, and passes over rows far faster than a query does.
      const rows = facts.tableRows(table);
      const share = columns.length > 0 ? rows / this.#maxRowsRead : this.#countingShare(rows);
      const isAffordable = share <= this.#shareLeft;
      this.#shareLeft -= isAffordable ? share : 0;
      return isAffordable;
    });
    if (wanted.length === 0) {
      return false;
    }
    const results = await this.#connection.batch(
      wanted.map((statistic) => statisticSql(statistic, this.#maxRowsRead)),
    );
    wanted.forEach((statistic, at) => {
      facts.learnStatistic(statistic, results[at]?.[0] ?? []);
    });
    return true;
  }

  /** A sample can miss long cells. Where that would matter, looks for them, and then gives true. */
  async #measureLengths(lengths: CellLengths, fits: () => boolean): Promise<boolean> {
    const unsure = lengths.unsureTables();
    if (unsure.length === 0 || lengths.fearing(unsure, fits)) {
      return false;
    }
    const culprits = unsure.filter((table) => !lengths.fearing([table], fits));
    const tables = culprits.length > 0 ? culprits : unsure;
    const maxRows = Math.ceil(this.#maxRowsRead / Math.max(LENGTH_PASSES, unsure.length));
    const results = await this.#connection.batch(
      tables.map((table) => lengths.measuringSql(table, maxRows)),
    );
    tables.forEach((table, at) => {
      lengths.learn(table, results[at]?.[0] ?? []);
    });
    return true;
  }

  #countingShare(rows: number): number {
    return Math.min(1, rows / this.#maxRowsRead) / 20;
  }

  /** Measures one filter or subquery, by a query that has to be admitted like any other. */
  async #answer(probe: Probe): Promise<number[]> {
    try {
      const inspection = await this.#inspector.inspect(probeQuery(probe), [], PROBE_PAGE);
      const { sql, share } = await this.#admit(inspection, PROBE_PAGE, true);
      this.#shareLeft -= share;
      const rows = await this.#inspector.run(pageSql(sql, PROBE_PAGE), inspection.used);
      const [answer = []] = toPage(rows, PROBE_PAGE).rows;
      return answer.map(Number);
    } catch (error) {
      // A probe can be too costly itself, or fail on rows that the real query never reaches.
      if (isSqlFault(error)) {
        return [];
      }
      throw error;
    }
  }
}
