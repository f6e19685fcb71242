import { TabiyaError } from "../../../core/errors.ts";
import {
  type Budget,
  MAX_DATABASE_BYTES,
  MEMORY_BYTES,
  MIB,
  megabytes,
  type Resource,
  VALUE_BYTES,
} from "../budget.ts";
import { QUERY_FUEL } from "../query-budget.ts";

/** Indexes and decompression can make a database larger than its files, by this much at most. */
const GROWTH = 4;
const MIN_DATABASE_BYTES = MIB;

export const FUEL_PER_BYTE = 1000;

/** For importing a file of `fileBytes`, where uploads may be as large as `maxBytes`. */
export function importBudget(name: string, fileBytes: number, maxBytes: number): Budget {
  const databaseBytes = Math.min(
    MAX_DATABASE_BYTES,
    Math.max(MIN_DATABASE_BYTES, GROWTH * maxBytes),
  );
  const reasons: Record<Resource, string> = {
    fuel: "spent its fuel budget, which is in proportion to the file's size. Build the database with SQLite and upload that, without what takes long to compute.",
    memory: `spent its memory budget (${megabytes(MEMORY_BYTES)}).`,
    stack: "spent its stack budget: its SQL is nested too deeply.",
    length: `met a string, blob or row that is longer than the limit of ${megabytes(VALUE_BYTES)}.`,
    temp: `spent its temporary storage budget (${megabytes(databaseBytes)}).`,
    size: `would make the database larger than the limit of ${megabytes(databaseBytes)}.`,
  };
  return {
    fuel: QUERY_FUEL + FUEL_PER_BYTE * fileBytes,
    tempBytes: databaseBytes,
    databaseBytes,
    spent: (resource) =>
      new TabiyaError("file_too_large", `Importing ${name} ${reasons[resource]}`),
  };
}
