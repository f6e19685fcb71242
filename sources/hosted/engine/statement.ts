import { Buffer } from "node:buffer";
import { COPY_BYTES } from "../budget.ts";
import { type Pointer, STATUS, TRANSIENT, VALUE_TYPE } from "./abi.ts";
import type { Connection } from "./connection.ts";
import type { Engine } from "./engine.ts";
import { type DecodeText, decodeText } from "./text.ts";

/** Integers are `bigint`, so a `number` is always a real. */
export type SqlValue = bigint | number | string | Uint8Array | null;

/** Roughly. */
export function rowBytes(row: readonly SqlValue[]): number {
  let bytes = 0;
  for (const value of row) {
    bytes += typeof value === "string" || value instanceof Uint8Array ? value.length + 8 : 8;
  }
  return bytes;
}

/** A prepared statement. Finalize it when done. */
export class Statement {
  readonly #connection: Connection;
  readonly #engine: Engine;
  readonly #handle: Pointer;
  #rowBytes = 0;

  constructor(connection: Connection, handle: Pointer) {
    this.#connection = connection;
    this.#engine = connection.engine;
    this.#handle = handle;
  }

  get isPlainRead(): boolean {
    const { sqlite } = this.#engine;
    return this.#engine.enter(
      () =>
        sqlite.sqlite3_stmt_readonly(this.#handle) !== 0 &&
        sqlite.sqlite3_stmt_isexplain(this.#handle) === 0,
    );
  }

  columnNames(): string[] {
    const { sqlite, heap } = this.#engine;
    return this.#engine.enter(() =>
      Array.from({ length: sqlite.sqlite3_column_count(this.#handle) }, (_, index) =>
        decodeText(heap.stringBytes(sqlite.sqlite3_column_name(this.#handle, index))),
      ),
    );
  }

  /** Returns false once there are no more rows. */
  step(): boolean {
    const status = this.#engine.enter(() => this.#engine.sqlite.sqlite3_step(this.#handle));
    if (status !== STATUS.row && status !== STATUS.done) {
      throw this.#connection.failure(status);
    }
    return status === STATUS.row;
  }

  row(decode: DecodeText = decodeText): SqlValue[] {
    return this.#engine.enter(() => {
      const row: SqlValue[] = [];
      this.#rowBytes = 0;
      const count = this.#engine.sqlite.sqlite3_column_count(this.#handle);
      for (let index = 0; index < count; index++) {
        row.push(this.#column(index, decode));
      }
      return row;
    });
  }

  /** Runs to the end with these parameters, and is then ready to run again. */
  run(parameters: readonly SqlValue[] = []): void {
    for (let index = 0; index < parameters.length; index++) {
      const status = this.#engine.enter(() => this.#bind(index + 1, parameters[index] ?? null));
      if (status !== STATUS.ok) {
        throw this.#connection.failure(status);
      }
    }
    while (this.step()) {}
    this.#engine.enter(() => this.#engine.sqlite.sqlite3_reset(this.#handle));
  }

  finalize(): void {
    if (!this.#engine.stopped) {
      this.#engine.enter(() => this.#engine.sqlite.sqlite3_finalize(this.#handle));
    }
  }

  #column(index: number, decode: DecodeText): SqlValue {
    const { sqlite } = this.#engine;
    switch (sqlite.sqlite3_column_type(this.#handle, index)) {
      case VALUE_TYPE.integer:
        return sqlite.sqlite3_column_int64(this.#handle, index);
      case VALUE_TYPE.float:
        return sqlite.sqlite3_column_double(this.#handle, index);
      case VALUE_TYPE.text:
        return decode(this.#columnBytes(index));
      case VALUE_TYPE.blob:
        return this.#columnBytes(index).slice();
      default:
        return null;
    }
  }

  #columnBytes(index: number): Uint8Array {
    const { sqlite, heap, budget } = this.#engine;
    const size = sqlite.sqlite3_column_bytes(this.#handle, index);
    const pointer = sqlite.sqlite3_column_blob(this.#handle, index);
    this.#rowBytes += size;
    if ((pointer === 0 && size > 0) || this.#rowBytes > COPY_BYTES) {
      throw budget.spent("memory");
    }
    return heap.view(pointer, size);
  }

  #bind(index: number, value: SqlValue): number {
    const { sqlite } = this.#engine;
    if (value === null) {
      return sqlite.sqlite3_bind_null(this.#handle, index);
    }
    if (typeof value === "bigint") {
      return sqlite.sqlite3_bind_int64(this.#handle, index, value);
    }
    if (typeof value === "number") {
      return sqlite.sqlite3_bind_double(this.#handle, index, value);
    }
    return this.#bindBytes(index, value);
  }

  #bindBytes(index: number, value: string | Uint8Array): number {
    const { sqlite, heap } = this.#engine;
    const isText = typeof value === "string";
    const room = isText ? utf8Room(value) : value.length;
    const pointer = this.#engine.allocate(room + 1);
    let status: number;
    if (isText) {
      const size = heap.bytes.write(value, pointer, room);
      status = sqlite.sqlite3_bind_text(this.#handle, index, pointer, size, TRANSIENT);
    } else {
      heap.bytes.set(value, pointer);
      status = sqlite.sqlite3_bind_blob(this.#handle, index, pointer, room, TRANSIENT);
    }
    sqlite.free(pointer);
    return status;
  }
}

/** Measuring is slow, so short strings get the most that they could need. */
function utf8Room(text: string): number {
  return text.length < 4096 ? 3 * text.length : Buffer.byteLength(text);
}
