import type { TabiyaError } from "../../core/errors.ts";

/** What can run out. `stack` is how deeply SQL nests, and `length` the size of one value or row. */
export type Resource = "fuel" | "memory" | "stack" | "length" | "temp" | "size";

/** What one piece of work may use, and how to tell its caller what ran out. */
export interface Budget {
  /** Burnt by every function call and turn of a loop. Storage is paid for out of the same fuel. */
  fuel: number;
  /** Temporary files, all together. */
  tempBytes: number;
  /** The size that a writable database may reach. */
  databaseBytes: number;
  spent(resource: Resource): TabiyaError;
}

export const MIB = 1024 * 1024;

/** The memory of one SQLite instance. */
export const MEMORY_BYTES = 32 * MIB;

/** The longest string, blob or row. */
export const VALUE_BYTES = 8 * MIB;

/** What may be copied out of an instance at once. Columns can repeat a value that it holds only once. */
export const COPY_BYTES = 2 * VALUE_BYTES;

/** A database, the upload beside it and temporary files must all fit an object's 10 GB. */
export const MAX_DATABASE_BYTES = 3072 * MIB;

export const FUEL_PER_PAGE_READ = 12_000;
export const FUEL_PER_PAGE_WRITE = 50_000;
/** For each call out of Wasm, which takes as long as many calls within it. */
export const FUEL_PER_CALLBACK = 300;

export function megabytes(bytes: number): string {
  const unit = bytes % MIB === 0 ? MIB : 1_000_000;
  return bytes < 100_000 ? `${bytes} bytes` : `${Number((bytes / unit).toFixed(1))} MB`;
}
