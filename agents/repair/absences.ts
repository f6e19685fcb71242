import { TabiyaError } from "../../core/errors.ts";
import type { ValueMatch } from "../../core/retrieval.ts";
import { qualifiedName } from "../../core/schema.ts";
import type { DatabaseView } from "../../core/view.ts";
import type { Filter } from "../../sql/repair/literals.ts";
import { type Probed, probeSql, readProbe } from "./probe.ts";
import { isSameSpelling } from "./spelling.ts";

const MAX_SEARCHED = 32;

/** Each may scan a table. */
const MAX_PROBED = 8;

/** The index searches every column at once, and the wanted one must not be crowded out. */
const MATCHES_A_TEXT = 30;

/** A filter whose column certainly lacks its text. */
export interface Absence extends Omit<Probed, "exists"> {
  filter: Filter;
  /** True when another column holds the text, so that it is a real name and no slip. */
  isKnownElsewhere: boolean;
}

/**
 * Finds the filters that can match nothing. What is in hand, and then the index, can show that a value
 * exists. Both may be partial or stale, so only the column itself can show that it does not.
 */
export async function findAbsences(
  filters: Filter[],
  mentioned: ValueMatch[],
  database: DatabaseView,
): Promise<Absence[]> {
  const unknown = filters.filter((each) => !isConfirmed(each, mentioned)).slice(0, MAX_SEARCHED);
  const texts = unknown
    .filter((filter) => !filter.column.labels && !hasRespelling(filter, mentioned))
    .map(({ text }) => text);
  const found =
    texts.length > 0 ? await orNothing(database.findValues(texts, MATCHES_A_TEXT)) : undefined;
  const matches = [...mentioned, ...(found?.flat() ?? [])];

  const open = unknown.filter((filter) => !isConfirmed(filter, matches));
  const probed = await probe(open, database);
  return open.flatMap((filter) => {
    const { exists = true, neighbours = [], isExhaustive = false } = probed.get(filter) ?? {};
    if (exists) {
      return [];
    }
    return {
      filter,
      neighbours: [...new Set([...neighbours, ...valuesOf(filter, matches)])],
      isExhaustive,
      isKnownElsewhere: matches.some(({ value }) => isSameSpelling(value, filter.text)),
    };
  });
}

/** An enum's labels are all that it can hold, and PostgreSQL refuses to compare it with anything else. */
async function probe(
  filters: Filter[],
  database: DatabaseView,
): Promise<Map<Filter, Probed | undefined>> {
  const asked = filters.filter(({ column }) => !column.labels).slice(0, MAX_PROBED);
  const execution =
    asked.length > 0
      ? await orNothing(database.execute(probeSql(asked, database.schema.dialect)))
      : undefined;
  const answers = execution ? readProbe(asked, execution.result) : [];
  return new Map(
    filters.map((filter) => {
      const { labels } = filter.column;
      const listed = labels && { exists: false, neighbours: labels, isExhaustive: true };
      return [filter, listed ?? answers[asked.indexOf(filter)]];
    }),
  );
}

function isConfirmed(filter: Filter, matches: ValueMatch[]): boolean {
  const { labels = [], profile } = filter.column;
  const frequent = profile?.frequent.map(({ value }) => value) ?? [];
  return [...labels, ...frequent, ...valuesOf(filter, matches)].includes(filter.text);
}

/** The index has been searched for this spelling already. */
function hasRespelling(filter: Filter, matches: ValueMatch[]): boolean {
  return valuesOf(filter, matches).some((value) => isSameSpelling(value, filter.text));
}

function valuesOf({ table, column }: Filter, matches: ValueMatch[]): string[] {
  return matches
    .filter((match) => match.column === column.name && match.table === qualifiedName(table))
    .map(({ value }) => value);
}

/** A lookup that fails leaves the SQL as it is. If the database is at fault, running that will say so. */
async function orNothing<Value>(lookup: Promise<Value>): Promise<Value | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof TabiyaError) {
      return undefined;
    }
    throw error;
  }
}
