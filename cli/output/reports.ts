import type { DatabaseSummary } from "../../core/database.ts";
import { qualifiedName } from "../../core/schema.ts";
import { tableText } from "./table.ts";
import { count, note, show } from "./terminal.ts";

export function showDatabase(database: DatabaseSummary): void {
  show(`Database "${database.name}" has ${count(database.tables.length, "table")}.\n`);
  show(
    tableText({
      columns: [
        { name: "table", type: "text" },
        { name: "rows", type: "integer" },
        { name: "columns", type: "text" },
      ],
      rows: database.tables.map((table) => [
        qualifiedName(table),
        table.rows,
        table.columns.map(({ name }) => name).join(", "),
      ]),
    }),
  );
  noteWarnings(database.warnings);
}

export function noteWarnings(warnings: string[]): void {
  for (const warning of warnings) {
    note(`Note: ${warning}`);
  }
}
