import { TabiyaError } from "../core/errors.ts";
import type { WritableSource } from "../core/source.ts";

const MAX_WAIT_MS = 10_000;

/** A limited number of places, given out in the order asked for. */
class Slots {
  readonly #waiting = new Set<() => void>();
  readonly #size: number;
  #taken = 0;

  constructor(size: number) {
    this.#size = size;
  }

  take(): Promise<void> {
    if (this.#taken < this.#size) {
      this.#taken += 1;
      return Promise.resolve();
    }
    return new Promise((resolve, reject) => {
      const enter = (): void => {
        clearTimeout(timer);
        resolve();
      };
      const timer = setTimeout(() => {
        this.#waiting.delete(enter);
        reject(this.#busy());
      }, MAX_WAIT_MS);
      this.#waiting.add(enter);
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (next === undefined) {
      this.#taken -= 1;
    } else {
      this.#waiting.delete(next);
      next();
    }
  }

  #busy(): TabiyaError {
    return new TabiyaError(
      "source_busy",
      `The query waited ${MAX_WAIT_MS / 1000} seconds behind others on this database. Try again shortly.`,
    );
  }
}

/** Makes every use of a source wait for a slot, though not for long. */
export function limitConcurrency(source: WritableSource, maxConcurrency: number): WritableSource {
  const { writer } = source;
  const slots = new Slots(maxConcurrency);

  async function inSlot<T>(work: () => Promise<T>): Promise<T> {
    await slots.take();
    try {
      return await work();
    } finally {
      slots.release();
    }
  }

  return {
    describe: () => inSlot(() => source.describe()),
    read: (query, limits) => inSlot(() => source.read(query, limits)),

    writer: {
      enable: () => inSlot(() => writer.enable()),
      preview: (write) => inSlot(() => writer.preview(write)),
      apply: (write, id, expected) => inSlot(() => writer.apply(write, id, expected)),
      isApplied: (id) => inSlot(() => writer.isApplied(id)),
      undo: (id) => inSlot(() => writer.undo(id)),
    },

    async *readAll(query) {
      await slots.take();
      try {
        yield* source.readAll(query);
      } finally {
        slots.release();
      }
    },
  };
}
