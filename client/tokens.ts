/** An API key or an end user's token, or a function that fetches one. */
export type Token = string | (() => string | Promise<string>);

/** Keeps a token until it is refused, so that requests made together share one fetch of the next. */
export class TokenKeeper {
  readonly #token: Token;
  #held: Promise<string> | undefined;

  constructor(token: Token) {
    this.#token = token;
  }

  get canRenew(): boolean {
    return typeof this.#token === "function";
  }

  current(): Promise<string> {
    if (this.#held === undefined) {
      const token = this.#token;
      const fetched = Promise.resolve(typeof token === "function" ? token() : token);
      fetched.catch(() => this.forget(fetched));
      this.#held = fetched;
    }
    return this.#held;
  }

  /** Takes what `current` returned. It does nothing if another request has replaced that already. */
  forget(held: Promise<string>): void {
    if (this.#held === held) {
      this.#held = undefined;
    }
  }
}
