import type { CallbackName } from "./callbacks.ts";

/** An address in the instance's memory. */
export type Pointer = number;

/** The part of SQLite's C interface that is used here, and what metering adds to it. */
export type SqliteExports = Record<`host_${CallbackName}`, unknown> & {
  fuel: { value: bigint };
  stack_limit: { value: number };
  __indirect_function_table: WebAssembly.Table;
  __wasm_call_ctors(): void;
  emscripten_stack_get_current(): Pointer;
  malloc(size: number): Pointer;
  free(pointer: Pointer): void;

  sqlite3_initialize(): number;
  sqlite3_vfs_register(vfs: Pointer, makeDefault: number): number;
  sqlite3_open_v2(name: Pointer, db: Pointer, flags: number, vfs: Pointer): number;
  sqlite3_errmsg(db: Pointer): Pointer;
  sqlite3_limit(db: Pointer, limit: number, value: number): number;
  sqlite3__wasm_db_config_ip(db: Pointer, option: number, value: number, out: Pointer): number;
  sqlite3_drop_modules(db: Pointer, keep: Pointer): number;
  sqlite3_set_authorizer(db: Pointer, callback: Pointer, argument: number): number;

  sqlite3_prepare_v2(db: Pointer, sql: Pointer, size: number, out: Pointer, tail: Pointer): number;
  sqlite3_step(statement: Pointer): number;
  sqlite3_reset(statement: Pointer): number;
  sqlite3_finalize(statement: Pointer): number;
  sqlite3_stmt_readonly(statement: Pointer): number;
  sqlite3_stmt_isexplain(statement: Pointer): number;

  sqlite3_column_count(statement: Pointer): number;
  sqlite3_column_name(statement: Pointer, index: number): Pointer;
  sqlite3_column_type(statement: Pointer, index: number): number;
  sqlite3_column_int64(statement: Pointer, index: number): bigint;
  sqlite3_column_double(statement: Pointer, index: number): number;
  sqlite3_column_blob(statement: Pointer, index: number): Pointer;
  sqlite3_column_bytes(statement: Pointer, index: number): number;

  sqlite3_bind_null(statement: Pointer, index: number): number;
  sqlite3_bind_int64(statement: Pointer, index: number, value: bigint): number;
  sqlite3_bind_double(statement: Pointer, index: number, value: number): number;
  sqlite3_bind_text: BindBytes;
  sqlite3_bind_blob: BindBytes;
};

type BindBytes = (
  statement: Pointer,
  index: number,
  bytes: Pointer,
  size: number,
  destructor: Pointer,
) => number;

export const STATUS = {
  ok: 0,
  noMemory: 7,
  readOnly: 8,
  corrupt: 11,
  notFound: 12,
  cannotOpen: 14,
  tooBig: 18,
  notAuthorized: 23,
  notADatabase: 26,
  row: 100,
  done: 101,
  shortRead: 522,
} as const;

export const VALUE_TYPE = { integer: 1, float: 2, text: 3, blob: 4 } as const;

export const OPEN = { readOnly: 0x1, readWrite: 0x2, mainDatabase: 0x100 } as const;

export const LIMIT = { length: 0, attached: 7 } as const;

export const DB_CONFIG = {
  foreignKeys: 1002,
  triggers: 1003,
  defensive: 1010,
  writableSchema: 1011,
  quotedStringsInQueries: 1013,
  quotedStringsInSchema: 1014,
} as const;

/** What an authorizer is asked about. */
export const ACTION = {
  createIndex: 1,
  createTable: 2,
  createView: 8,
  delete: 9,
  dropIndex: 10,
  dropTable: 11,
  dropTrigger: 16,
  dropView: 17,
  insert: 18,
  pragma: 19,
  read: 20,
  select: 21,
  transaction: 22,
  update: 23,
  attach: 24,
  detach: 25,
  alterTable: 26,
  reindex: 27,
  dropVirtualTable: 30,
  function: 31,
  recursive: 33,
} as const;

/** An authorizer's answers. */
export const VERDICT = { allow: 0, deny: 1, ignore: 2 } as const;

/** Asks SQLite to copy a bound value. */
export const TRANSIENT = -1;
