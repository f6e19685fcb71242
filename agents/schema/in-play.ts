import type { ValueMatch } from "../../core/retrieval.ts";
import { qualifiedName, type Schema } from "../../core/schema.ts";
import type { RunContext, RunState, StepReport } from "../step.ts";
import type { SchemaStyle } from "./column-note.ts";
import type { Leads } from "./relevance.ts";
import { type ColumnName, columnId, narrow, type Selection, selectionOf } from "./selection.ts";

/** What a prompt should show of the database, if there is room. */
export interface SchemaView {
  schema: Schema;
  style: SchemaStyle;
  values?: ValueMatch[];
  leads?: Leads;
}

/** The schema as retrieval and selection have left it. Every prompt starts from this. */
export function schemaInPlay(
  state: RunState,
  { database, briefing }: RunContext,
  style: SchemaStyle,
): SchemaView {
  const { described, values = [], named = [] } = state;
  const mentioned = briefing?.mentions.flatMap(({ matches }) => matches) ?? [];
  const selection = state.selection ?? surveyed(database.schema, briefing?.tables);
  const selected = selection ? narrow(database.schema, selection) : database.schema;
  return {
    schema: described ? describingOnly(described, selected) : selected,
    style,
    values,
    leads: { columns: [...values, ...named, ...mentioned] },
  };
}

export function traceSchema(report: StepReport, schema: Schema): void {
  report.trace("schema", { tables: selectionOf(schema) });
}

function surveyed({ tables }: Schema, names: string[] | undefined): Selection | undefined {
  return (
    names && selectionOf({ tables: tables.filter((table) => names.includes(qualifiedName(table))) })
  );
}

function describingOnly(described: ColumnName[], schema: Schema): Schema {
  const ids = new Set(described.map(columnId));
  const tables = schema.tables.map((table) => ({
    ...table,
    columns: table.columns.map((column) =>
      ids.has(columnId({ table: qualifiedName(table), column: column.name }))
        ? column
        : { ...column, description: undefined },
    ),
  }));
  return { ...schema, tables };
}
