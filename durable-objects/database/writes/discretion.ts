import { TabiyaError } from "../../../core/errors.ts";
import { qualifiedName, type Schema } from "../../../core/schema.ts";
import { discreetly } from "../access/discreet-errors.ts";

const CONSTRAINT = /\b(?:unique|foreign key|not null|check) constraint/i;

/**
 * A source's error as an end user may hear it. SQLite's words for a broken constraint can name, with no
 * quotes, tables and columns that the statement never did.
 */
export function withinRights(error: TabiyaError, whole: Schema, visible: Schema): TabiyaError {
  const told = discreetly(error, visible);
  const text = told.message.toLowerCase();
  const constraint = CONSTRAINT.exec(text)?.[0];
  const canName = told.code === "sql_failed" && (constraint || text.startsWith("no such"));
  if (canName && hiddenNames(whole, visible).some((name) => text.includes(name.toLowerCase()))) {
    const message = `The database refused the change: it breaks a ${constraint ?? "rule"}.`;
    return new TabiyaError(told.code, message);
  }
  return told;
}

function hiddenNames(whole: Schema, visible: Schema): string[] {
  const seen = new Map(visible.tables.map((table) => [qualifiedName(table), table.columns]));
  return whole.tables.flatMap((table) => {
    const columns = seen.get(qualifiedName(table));
    if (columns === undefined) {
      return [table.name];
    }
    const names = new Set(columns.map(({ name }) => name));
    return table.columns.map(({ name }) => name).filter((name) => !names.has(name));
  });
}
