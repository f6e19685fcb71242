import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import { hasCode, Tabiya } from "../../../client/index.ts";
import { base } from "../../styles/base.ts";
import { Action } from "../../ui/action.ts";
import { emit } from "../../ui/emit.ts";
import { notice } from "../../ui/states.ts";
import { brand, brandStyles } from "../brand.ts";
import { storeKey } from "../session.ts";

/** Takes an API key, and emits `signed-in` once the server has accepted it. */
@customElement("tabiya-sign-in")
export class SignIn extends LitElement {
  static override styles = [
    base,
    brandStyles,
    css`
      :host {
        display: grid;
        place-items: center;
        min-height: 100%;
        padding: var(--gutter);
      }
      main {
        width: 100%;
        max-width: 400px;
      }
      form.card {
        gap: 16px;
        padding: 28px;
      }
    `,
  ];

  /** Why the last session ended. */
  @property() reason = "";

  readonly #checking = new Action(this);

  override render(): TemplateResult {
    const signIn = this.#checking.submit(async (field) => {
      this.reason = "";
      await check(field("key"));
      storeKey(field("key"), field("remember") !== "");
      emit(this, "signed-in");
    });
    return html`<main class="stack loose">
      ${brand}
      <form class="card stack" @submit=${signIn}>
        <div class="stack tight">
          <h1>Sign in</h1>
          <p class="muted">Ask your data questions in plain language.</p>
        </div>
        <label class="field">API key
          <input name="key" type="password" autocomplete="current-password" placeholder="tby_…"
            required pattern="\\s*[!-~]+\\s*" />
        </label>
        <label class="check"><input name="remember" type="checkbox" />Stay signed in on this device</label>
        ${this.reason ? notice("warning", this.reason) : nothing}${this.#checking.failure}
        <button class="primary" aria-disabled=${this.#checking.busy}>Sign in</button>
      </form>
      <p class="small muted">
        Locally, <code>tabiya serve</code> prints a link that signs you in.
      </p>
    </main>`;
  }

  override firstUpdated(): void {
    this.renderRoot.querySelector("input")?.focus();
  }
}

async function check(key: string): Promise<void> {
  try {
    await new Tabiya({ url: location.origin, token: key }).databases();
  } catch (error) {
    throw hasCode(error, "unauthorized")
      ? new Error("That key is unknown, or was revoked.")
      : error;
  }
}
