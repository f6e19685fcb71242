import {
  type Column,
  type ForeignKey,
  qualifiedName,
  type Schema,
  type Table,
} from "../../core/schema.ts";
import type { Grant } from "./grants.ts";

/** The tables and columns that are granted, with nothing that was learnt from rows that are not. */
export function visibleSchema({ dialect }: Schema, grants: Map<string, Grant>): Schema {
  return { dialect, tables: [...grants.values()].map((grant) => visibleTable(grant, grants)) };
}

export function withoutDescriptions(schema: Schema, isUnfit: (text: string) => boolean): Schema {
  const vetted = <Described extends Table | Column>(subject: Described): Described =>
    subject.description && isUnfit(subject.description)
      ? { ...subject, description: undefined }
      : subject;
  const tables = schema.tables.map((table) => ({
    ...vetted(table),
    columns: table.columns.map(vetted),
  }));
  return { ...schema, tables };
}

export function isRestricted({ table, columns, filter }: Grant): boolean {
  return filter !== undefined || columns.length < table.columns.length;
}

function visibleTable(grant: Grant, grants: Map<string, Grant>): Table {
  const { table, columns, filter } = grant;
  const isVisibleKey = ({ columns: own, references }: ForeignKey): boolean => {
    const target = grants.get(qualifiedName({ ...references, name: references.table }));
    return shows(grant, own) && target !== undefined && shows(target, references.columns);
  };
  const primaryKey = shows(grant, table.primaryKey) ? table.primaryKey : [];
  const hasIntegerKey =
    primaryKey.length === 1 &&
    columns.some(({ name, type }) => name === primaryKey[0] && type.toUpperCase() === "INTEGER");

  return {
    name: table.name,
    namespace: table.namespace,
    kind: table.kind,
    description: table.description,
    rows: filter ? 0 : table.rows,
    columns: filter ? columns.map(withoutStatistics) : columns,
    primaryKey,
    foreignKeys: table.foreignKeys.filter(isVisibleKey),
    // Any other rowid is a hidden key, or counts hidden rows.
    hasRowid: isRestricted(grant) && !hasIntegerKey ? false : table.hasRowid,
  };
}

function shows({ columns }: Grant, names: string[]): boolean {
  return names.every((name) => columns.some((column) => column.name === name));
}

/** How dates are spelt is no row's secret, and a filter on a date is wrong without it. */
function withoutStatistics({ profile, ...column }: Column): Column {
  const dateFormat = profile?.dateFormat;
  const unread = { rowsRead: 0, complete: false, nulls: 0, distinct: 0, frequent: [] };
  return dateFormat === undefined ? column : { ...column, profile: { ...unread, dateFormat } };
}
