import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import { Tabiya } from "../../client/index.ts";
import { Thread } from "../chat/thread.ts";
import { base } from "../styles/base.ts";
import { theme } from "../styles/theme.ts";
import { emit } from "../ui/emit.ts";
import { icon } from "../ui/icons.ts";
import { notice } from "../ui/states.ts";
import { tokenFrom } from "./token-from.ts";
import "../chat/chat.ts";

/** Lets a page's visitor ask about one database, within the rights of their token. */
@customElement("tabiya-ask")
export class TabiyaAsk extends LitElement {
  static override styles = [
    base,
    theme,
    css`
      :host {
        max-height: 720px;
      }
      .theme {
        --gutter: 16px;
        display: flex;
        flex-direction: column;
        box-sizing: border-box;
        height: 100%;
        max-height: inherit;
        background: var(--surface);
        border: 1px solid var(--line);
        border-radius: calc(var(--radius) * 2);
      }
      tabiya-chat {
        flex: 1 1 auto;
      }
      .top {
        justify-content: end;
        padding: 8px 8px 0;
      }
    `,
  ];

  @property() database = "";
  /** Tabiya's address, which is the script's own unless given. */
  @property() url = new URL(import.meta.url).origin;
  @property() token = "";
  @property({ attribute: "token-url" }) tokenUrl = "";
  @property({ attribute: false }) getToken: (() => string | Promise<string>) | undefined;
  @property({ type: Array }) suggestions: string[] = [];
  @property() placeholder = "Ask a question about your data";
  @property() theme: "light" | "dark" | "auto" = "light";
  @property({ attribute: "hide-sql", type: Boolean }) hideSql = false;
  @state() private thread: Thread | undefined;

  /** Forgets the conversation and the token, as when another user signs in. */
  reset(): void {
    this.thread?.stop();
    if (!this.database) {
      this.thread = undefined;
      return;
    }
    const api = new Tabiya({ url: this.url, token: () => this.#token() });
    this.thread = new Thread({
      api,
      database: api.database(this.database),
      isTenant: false,
      canUndo: false,
      showsSql: !this.hideSql,
      showsTrace: false,
    });
  }

  override willUpdate(changed: PropertyValues<this>): void {
    const inputs = ["database", "url", "token", "tokenUrl", "hideSql"] as const;
    if (inputs.some((name) => changed.has(name))) {
      this.reset();
    }
  }

  override render(): TemplateResult {
    return html`<div class="theme" data-theme=${this.theme}>${this.#content()}</div>`;
  }

  #content(): TemplateResult {
    if (this.thread === undefined) {
      return notice("error", "<tabiya-ask> needs a database attribute.");
    }
    const tellPage = (type: string) => (event: CustomEvent) =>
      emit(this, type, event.detail, { composed: true });
    const restart = html`<div class="row top">
      <button class="quiet" @click=${this.#restart}>${icon("plus")}New conversation</button>
    </div>`;
    const suggestions = Array.isArray(this.suggestions) ? this.suggestions : [];
    return html`${this.thread.turns.length > 0 ? restart : nothing}
      <tabiya-chat .thread=${this.thread} .suggestions=${suggestions} placeholder=${this.placeholder}
        @progress=${() => this.requestUpdate()} @answer=${tellPage("tabiya-answer")}
        @settled=${tellPage("tabiya-answer")} @failure=${tellPage("tabiya-error")}></tabiya-chat>`;
  }

  #restart(): void {
    this.reset();
    this.renderRoot.querySelector<HTMLElement>("tabiya-chat")?.focus();
  }

  async #token(): Promise<string> {
    const token = await (this.getToken?.() ??
      (this.tokenUrl ? tokenFrom(this.tokenUrl) : this.token));
    if (!token) {
      throw new Error("<tabiya-ask> needs token-url, token or getToken.");
    }
    if (token.startsWith("tby_")) {
      throw new Error(
        "That is an API key, which must stay on your server. Give an end user's token.",
      );
    }
    return token;
  }
}
