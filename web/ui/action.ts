import { nothing, type ReactiveControllerHost } from "lit";
import { messageOf } from "../../core/errors.ts";
import { type Content, notice } from "./states.ts";

/** Something that a user sets off: one at a time, with its failure kept to be shown. */
export class Action {
  busy = false;
  error: string | undefined;
  readonly #host: ReactiveControllerHost;

  constructor(host: ReactiveControllerHost) {
    this.#host = host;
  }

  async run(work: () => Promise<unknown>): Promise<void> {
    if (this.busy) {
      return;
    }
    this.busy = true;
    this.clear();
    try {
      await work();
    } catch (error) {
      this.error = messageOf(error);
    }
    this.busy = false;
    this.#host.requestUpdate();
  }

  /** A listener for a form's `submit`. `field` gives a field's text by its name. */
  submit(work: (field: (name: string) => string) => Promise<unknown>): (event: Event) => void {
    return (event) => {
      event.preventDefault();
      const data = new FormData(event.currentTarget as HTMLFormElement);
      this.run(() => work((name) => String(data.get(name) ?? "").trim()));
    };
  }

  clear(): void {
    this.error = undefined;
    this.#host.requestUpdate();
  }

  get failure(): Content {
    return this.error === undefined ? nothing : notice("error", this.error);
  }
}
