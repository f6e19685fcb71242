import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, state } from "lit/decorators.js";
import { keyed } from "lit/directives/keyed.js";
import { Tabiya } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { theme } from "../styles/theme.ts";
import { storedTheme, storeTheme } from "./appearance.ts";
import { followSignInLink, forgetKey, storedKey } from "./session.ts";
import "./pages/sign-in.ts";
import "./shell.ts";

const REFUSED = "Your key is no longer accepted. Sign in again, or open the newest link.";

/** The whole console: the sign-in form, or the shell of whoever has signed in. */
@customElement("tabiya-console")
export class Console extends LitElement {
  static override styles = [
    base,
    theme,
    css`
      .theme {
        --gutter: 24px;
        position: fixed;
        inset: 0;
        overflow: auto;
        background: var(--page);
      }
      @media (max-width: 720px) {
        .theme {
          --gutter: 14px;
        }
      }
    `,
  ];

  @state() private session: { key: string; api: Tabiya } | undefined;
  @state() private reason = "";
  @state() private theme = storedTheme();

  constructor() {
    super();
    this.#enter();
    addEventListener("hashchange", () => location.hash.startsWith("#key=") && this.#enter());
    // Signing out in another tab.
    addEventListener("storage", () => this.#enter());
  }

  override render(): TemplateResult {
    const setTheme = ({ detail }: CustomEvent<string>): void => {
      this.theme = detail;
      storeTheme(detail);
    };
    const signIn = html`<tabiya-sign-in reason=${this.reason} @signed-in=${this.#enter}></tabiya-sign-in>`;
    const shell = html`<tabiya-shell .api=${this.session?.api} theme=${this.theme}
      @theme=${setTheme} @sign-out=${() => this.#leave("")}></tabiya-shell>`;
    return html`<div class="theme" data-theme=${this.theme}>
      ${this.session === undefined ? signIn : keyed(this.session, shell)}
    </div>`;
  }

  #enter(): void {
    followSignInLink();
    const key = storedKey();
    if (key !== this.session?.key) {
      this.session = key === undefined ? undefined : { key, api: this.#clientFor(key) };
    }
  }

  #leave(reason: string): void {
    forgetKey();
    this.reason = reason;
    this.session = undefined;
    document.title = "Tabiya";
  }

  /** A key can be revoked at any moment, and any request may be the first to learn of it. */
  #clientFor(key: string): Tabiya {
    return new Tabiya({
      url: location.origin,
      token: key,
      fetch: async (url, init) => {
        const response = await fetch(url, init);
        if (response.status === 401 && key === this.session?.key) {
          this.#leave(REFUSED);
        }
        return response;
      },
    });
  }
}
