import { likeness } from "../../../agents/likeness.ts";
import { meantValue } from "../../../agents/repair/meant-value.ts";
import { repair } from "../../../agents/repair/repair.ts";
import { isSameSpelling } from "../../../agents/repair/spelling.ts";
import type { DatabaseView } from "../../../core/view.ts";
import { tableSql } from "../../../preprocess/profile/read.ts";
import { guard } from "../../../sql/guard.ts";
import { printQuery } from "../../../sql/print.ts";
import { quoteStandardName } from "../../../sql/quote.ts";
import { textFilters } from "../../../sql/repair/literals.ts";
import type { Origin } from "../../../sql/repair/origins.ts";
import { mendStructure, unlessRefused } from "../../../sql/repair/structure.ts";
import { resolve } from "../../../sql/resolve.ts";
import { FAULTS, spoil } from "./faults.ts";
import type { Tally } from "./tally.ts";
import type { Context } from "./view.ts";

const VALUES_A_COLUMN = 300;

/** What repair does to a gold query, and how many round trips it takes. Returns whether it found no fault. */
export async function tallyGold(gold: string, context: Context, tally: Tally): Promise<boolean> {
  let trips = 0;
  const view = context.database;
  const counted = <Value>(trip: Value): Value => {
    trips++;
    return trip;
  };
  const database: DatabaseView = {
    ...view,
    execute: (sql) => counted(view.execute(sql)),
    findValues: (texts, limit) => counted(view.findValues(texts, limit)),
  };
  const { repairs, unmatched } = await repair(gold, { ...context, database });
  if (repairs.length > 0) {
    tally.add("changed", `${trips} trips`, JSON.stringify(repairs));
  } else {
    tally.add(unmatched.length > 0 ? "left, with a value unmatched" : "left", `${trips} trips`);
  }
  return repairs.length + unmatched.length === 0;
}

/** Breaks a gold query by each rule. The question is withheld, so that it cannot give the spelling away. */
export async function tallyFaults(
  gold: string,
  database: DatabaseView,
  tally: Tally,
): Promise<void> {
  const { schema } = database;
  const query = mendStructure(gold, schema)?.query;
  if (query === undefined) {
    return;
  }
  const resolution = resolve(query, schema);
  const texts = new Set(textFilters(query, schema).flatMap(({ nodes }) => nodes));
  const printed = (sql: string): string | undefined =>
    unlessRefused(() => guard(sql, schema, { author: "model" }).query.sql.toLowerCase());
  const rows = async (sql: string): Promise<string> =>
    JSON.stringify((await database.execute(sql)).result.rows);

  for (const [name, fault] of Object.entries(FAULTS)) {
    const spoilt = spoil(query, (node) => fault(node, resolution, texts));
    const broken = printQuery(spoilt, "sqlite");
    if (spoilt === query || (!name.startsWith("value") && printed(broken) !== undefined)) {
      continue;
    }
    const { sql } = await repair(broken, { question: { text: "", history: [] }, database });
    if (sql === broken) {
      tally.add(name, "left");
    } else if (printed(sql) === printed(gold) || (await rows(sql)) === (await rows(gold))) {
      tally.add(name, "restored");
    } else {
      tally.add(name, "wrong", `${gold} | ${sql}`);
    }
  }
}

/** Takes each stored value as absent, and counts those that would be turned into another of their column. */
export async function tallyRealValues(database: DatabaseView, tally: Tally): Promise<void> {
  for (const table of database.schema.tables) {
    for (const column of table.columns) {
      const name = quoteStandardName(column.name);
      const { result } = await database.execute(
        `SELECT DISTINCT ${name} FROM ${tableSql(table)}
         WHERE ${name} GLOB '*[a-zA-Z]*' AND length(${name}) <= 60 LIMIT ${VALUES_A_COLUMN}`,
      );
      tallyColumn({ table, column }, result.rows.flat().map(String), tally);
    }
  }
}

function tallyColumn(origin: Origin, values: string[], tally: Tally): void {
  for (const text of values) {
    const neighbours = values.filter(
      (value) => value !== text && likeness(value.toLowerCase(), text.toLowerCase()) >= 0.5,
    );
    const filter = { ...origin, text, nodes: [] };
    const absence = { filter, neighbours, isExhaustive: true, isKnownElsewhere: false };
    const meant = meantValue(absence, [], { text: "", history: [] });
    if (meant === undefined) {
      tally.add("stored values", "left");
    } else {
      const how = isSameSpelling(meant, text) ? "respelt" : "taken for a slip";
      tally.add(
        "stored values",
        how,
        `${origin.table.name}.${origin.column.name} ${text} → ${meant}`,
      );
    }
  }
}
