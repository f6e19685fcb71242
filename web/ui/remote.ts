import type { ReactiveControllerHost } from "lit";
import { messageOf } from "../../core/errors.ts";
import { type Content, failure, waiting } from "./states.ts";

/** Something that a component loads when it appears, and again on request. */
export class Remote<Value> {
  value: Value | undefined;
  #error: string | undefined;
  #loading: AbortController | undefined;
  readonly #host: ReactiveControllerHost;
  readonly #fetch: (signal: AbortSignal) => Promise<Value>;

  constructor(host: ReactiveControllerHost, fetch: (signal: AbortSignal) => Promise<Value>) {
    this.#host = host;
    this.#fetch = fetch;
    host.addController({
      hostConnected: () => this.load(),
      hostDisconnected: () => this.#loading?.abort(),
    });
  }

  /** The earlier value stays in view until the new one has come. */
  async load(): Promise<void> {
    this.#loading?.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    this.#error = undefined;
    this.#host.requestUpdate();
    try {
      const value = await this.#fetch(signal);
      signal.throwIfAborted();
      this.value = value;
    } catch (error) {
      if (!signal.aborted) {
        this.#error = messageOf(error);
      }
    }
    this.#host.requestUpdate();
  }

  render(loaded: (value: Value) => Content): Content {
    if (this.#error !== undefined) {
      return failure(this.#error, () => this.load());
    }
    return this.value === undefined ? waiting("Loading…") : loaded(this.value);
  }
}
