import { mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { LlamaContextSequence, Token } from "node-llama-cpp";

/** Fewer tokens than these are evaluated again sooner than a file is written or read. */
const WORTH_KEEPING = 96;
const WORTH_LOADING = 16;

interface Shelved {
  tokens: Token[];
  file: string;
  bytes: number;
}

/**
 * Keeps evaluated prompts in private temporary files, so that questions about several databases can
 * take turns and each schema is still read once. A file that is lost costs only time.
 */
export class PrefixShelf {
  readonly #sequence: LlamaContextSequence;
  readonly #maxBytes: number;
  /** The least recently used comes first. */
  readonly #shelved = new Set<Shelved>();
  #folder: string | undefined;
  #written = 0;

  constructor(sequence: LlamaContextSequence, maxBytes: number) {
    this.#sequence = sequence;
    this.#maxBytes = maxBytes;
  }

  /** Loads the prompt that shares most with `prefix`, if that beats what the sequence holds. */
  async restore(prefix: Token[]): Promise<void> {
    const [best] = [...this.#shelved]
      .map((entry) => ({ entry, shared: sharedLength(entry.tokens, prefix) }))
      .sort((a, b) => b.shared - a.shared);
    const held = sharedLength(this.#sequence.contextTokens, prefix);
    if (best === undefined || best.shared < held + WORTH_LOADING) {
      return;
    }
    this.#shelved.delete(best.entry);
    // After a failed load, node-llama-cpp takes the sequence for empty, so it must be.
    await this.#sequence.clearHistory();
    try {
      await this.#sequence.loadStateFromFile(best.entry.file, { acceptRisk: true });
      this.#shelved.add(best.entry);
    } catch {
      await rm(best.entry.file, { force: true });
    }
  }

  /** Shelves what the sequence holds, of which `fresh` tokens have just been evaluated. */
  async keep(fresh: number): Promise<void> {
    if (fresh < WORTH_KEEPING || this.#maxBytes === 0) {
      return;
    }
    try {
      const file = join(this.#ownFolder(), String(this.#written++));
      const { fileSize } = await this.#sequence.saveStateToFile(file);
      this.#shelved.add({ tokens: this.#sequence.contextTokens, file, bytes: fileSize });
    } catch {
      // The disk is full or the folder is gone. Either way, a fresh start is best.
      this.clear();
    }

    let excess = [...this.#shelved].reduce((sum, { bytes }) => sum + bytes, -this.#maxBytes);
    for (const oldest of this.#shelved) {
      if (excess <= 0) {
        break;
      }
      excess -= oldest.bytes;
      this.#shelved.delete(oldest);
      await rm(oldest.file, { force: true });
    }
  }

  /** Synchronous, as it also runs when the process exits. */
  readonly clear = (): void => {
    if (this.#folder !== undefined) {
      process.off("exit", this.clear);
      rmSync(this.#folder, { recursive: true, force: true });
    }
    this.#folder = undefined;
    this.#shelved.clear();
  };

  #ownFolder(): string {
    if (this.#folder === undefined) {
      this.#folder = mkdtempSync(join(tmpdir(), "tabiya-prompts-"));
      process.once("exit", this.clear);
    }
    return this.#folder;
  }
}

function sharedLength(a: Token[], b: Token[]): number {
  const differs = a.findIndex((token, index) => token !== b[index]);
  return differs < 0 ? a.length : differs;
}
