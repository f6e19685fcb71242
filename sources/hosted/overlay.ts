import { BLANK_PAGE, PAGE_BYTES, type PagedFile, type Pages } from "./paged-file.ts";

/** A file's pages, with some replaced. The replacements go to `own`, and the file's are never written. */
export class Overlay implements Pages {
  readonly #base: Pages;
  readonly #basePages: number;
  readonly #own: Pages;
  readonly #replaced = new Set<number>();
  /** The file's pages from here on have been dropped. */
  #end: number;

  constructor(base: PagedFile, own: Pages) {
    this.#base = base.pages;
    this.#basePages = this.#end = Math.ceil(base.size / PAGE_BYTES);
    this.#own = own;
  }

  get(index: number): Uint8Array | undefined {
    if (this.#replaced.has(index)) {
      return this.#own.get(index);
    }
    return index < this.#end ? this.#base.get(index) : undefined;
  }

  put(index: number, bytes: Uint8Array): void {
    this.#own.put(index, bytes);
    this.#replaced.add(index);
  }

  dropFrom(first: number): void {
    this.#end = Math.min(this.#end, first);
    this.#own.dropFrom(first);
    for (const index of this.#replaced) {
      if (index >= first) {
        this.#replaced.delete(index);
      }
    }
  }

  /** Where it may differ from the file: the pages that were written, and those that were dropped. */
  changed(): number[] {
    const dropped = Array.from({ length: this.#basePages - this.#end }, (_, at) => this.#end + at);
    return [...new Set([...this.#replaced, ...dropped])];
  }

  /** Copies a page that is about to change in the file, so that the overlay still reads as it did. */
  preserve(index: number): void {
    if (index < this.#end && !this.#replaced.has(index)) {
      this.put(index, this.#base.get(index) ?? BLANK_PAGE);
    }
  }
}
