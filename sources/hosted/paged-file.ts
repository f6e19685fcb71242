/** Part of the stored format. It need not be a database's own page size. */
export const PAGE_BYTES = 8192;

export const BLANK_PAGE = new Uint8Array(0);

/** Numbered pages of up to `PAGE_BYTES`. Whatever a page lacks reads as zeros. */
export interface Pages {
  get(index: number): Uint8Array | undefined;
  /** Must copy `bytes`, which the caller goes on using. */
  put(index: number, bytes: Uint8Array): void;
  /** Drops every page from `index` on. */
  dropFrom(index: number): void;
}

/** A file of bytes over pages. It holds one page in memory, so call `flush` after writing. */
export class PagedFile {
  readonly pages: Pages;
  readonly #page = new Uint8Array(PAGE_BYTES);
  #index = -1;
  #dirty = false;
  #size: number;
  /** How often storage was read and written, so that callers can charge for it. */
  reads = 0;
  writes = 0;

  constructor(pages: Pages, size = 0) {
    this.pages = pages;
    this.#size = size;
  }

  get size(): number {
    return this.#size;
  }

  /** Returns fewer than `length` bytes only at the end of the file. */
  read(offset: number, length: number): Uint8Array {
    const bytes = new Uint8Array(Math.max(0, Math.min(length, this.#size - offset)));
    this.readInto(offset, bytes);
    return bytes;
  }

  /** Returns how many bytes were read. */
  readInto(offset: number, target: Uint8Array): number {
    const length = Math.min(target.length, this.#size - offset);
    let done = 0;
    while (done < length) {
      const start = (offset + done) % PAGE_BYTES;
      const count = Math.min(PAGE_BYTES - start, length - done);
      this.#turnTo(Math.floor((offset + done) / PAGE_BYTES), true);
      target.set(this.#page.subarray(start, start + count), done);
      done += count;
    }
    return done;
  }

  write(offset: number, bytes: Uint8Array): void {
    let done = 0;
    while (done < bytes.length) {
      const start = (offset + done) % PAGE_BYTES;
      const count = Math.min(PAGE_BYTES - start, bytes.length - done);
      this.#turnTo(Math.floor((offset + done) / PAGE_BYTES), count < PAGE_BYTES);
      this.#page.set(bytes.subarray(done, done + count), start);
      this.#dirty = true;
      done += count;
      this.#size = Math.max(this.#size, offset + done);
    }
  }

  append(bytes: Uint8Array): void {
    this.write(this.#size, bytes);
  }

  truncate(size: number): void {
    if (size >= this.#size) {
      return;
    }
    const kept = Math.ceil(size / PAGE_BYTES);
    this.write(size, new Uint8Array(kept * PAGE_BYTES - size));
    if (this.#index < kept) {
      this.flush();
    }
    this.#index = -1;
    this.#dirty = false;
    this.pages.dropFrom(kept);
    this.#size = size;
  }

  flush(): void {
    if (this.#dirty) {
      this.pages.put(this.#index, this.#page);
      this.#dirty = false;
      this.writes += 1;
    }
  }

  #turnTo(index: number, load: boolean): void {
    if (index === this.#index) {
      return;
    }
    this.flush();
    if (load) {
      const stored = index * PAGE_BYTES < this.#size ? this.#load(index) : undefined;
      this.#page.fill(0, stored?.length ?? 0).set(stored ?? []);
    }
    this.#index = index;
  }

  #load(index: number): Uint8Array | undefined {
    this.reads += 1;
    return this.pages.get(index);
  }
}

/** Makes an empty file. Truncate it to nothing to give its storage back. */
export type CreateFile = () => PagedFile;
