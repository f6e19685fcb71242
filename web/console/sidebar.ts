import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import { base } from "../styles/base.ts";
import { emit } from "../ui/emit.ts";
import { type IconName, icon } from "../ui/icons.ts";
import { THEMES } from "./appearance.ts";
import { brand, brandStyles } from "./brand.ts";
import { linkTo, PAGES, type Page, type Route, UPLOAD_LINK } from "./route.ts";

/** Navigation, which folds into a menu on a phone. Emits `theme` and `sign-out` up to the console. */
@customElement("tabiya-sidebar")
export class Sidebar extends LitElement {
  static override styles = [
    base,
    brandStyles,
    css`
      header {
        display: flex;
        flex-direction: column;
        gap: 20px;
        height: 100%;
        padding: 20px 12px 12px;
        overflow-y: auto;
        background: var(--surface);
        border-right: 1px solid var(--line);
      }
      .top {
        justify-content: space-between;
        padding-left: 8px;
      }
      .menu {
        flex: 1;
      }
      nav a {
        display: flex;
        align-items: center;
        gap: 10px;
        padding: 7px 10px;
        border-radius: var(--radius);
        color: var(--muted);
        font-weight: 500;
        text-decoration: none;
      }
      nav a:hover {
        background: var(--sunken);
        color: var(--text);
      }
      nav a[aria-current="page"] {
        background: var(--tint);
        color: var(--accent);
      }
      nav select {
        margin-bottom: 8px;
        font-weight: 600;
      }
      .foot {
        margin-top: auto;
        flex-wrap: nowrap;
      }
      .foot select {
        border-color: transparent;
        padding-inline: 4px;
        color: var(--muted);
      }
      .foot button {
        flex: none;
      }
      button.toggle {
        display: none;
      }
      @media (max-width: 720px) {
        header {
          max-height: 100dvh;
          gap: 8px;
          padding: 8px;
          border-right: 0;
          border-bottom: 1px solid var(--line);
        }
        button.toggle {
          display: inline-flex;
        }
        .menu:not(.open) {
          display: none;
        }
      }
    `,
  ];

  @property({ attribute: false }) names: string[] = [];
  @property({ attribute: false }) route!: Route;
  @property() theme = "auto";
  @state() private isOpen = false;

  override render(): TemplateResult {
    const { database, page } = this.route;
    const themes = Object.entries(THEMES).map(
      ([value, text]) =>
        html`<option value=${value} .selected=${value === this.theme}>${text}</option>`,
    );
    const tell = (type: string, detail?: string): void =>
      emit(this, type, detail, { composed: true });

    return html`<header>
      <div class="row top">
        ${brand}
        <button class="quiet toggle" aria-expanded=${this.isOpen} @click=${() => this.#setOpen(!this.isOpen)}>
          ${icon("menu")}Menu
        </button>
      </div>
      <div class="menu stack ${this.isOpen ? "open" : ""}">
        <nav class="stack tight" aria-label="Pages">
          ${database === undefined ? nothing : this.#pagesOf(database)}
          ${this.#link(UPLOAD_LINK, "plus", "Add a database", page === "upload" || database === undefined)}
          ${this.#link("/reference", "code", "API reference", false)}
        </nav>
        <div class="row foot">
          <select class="small" aria-label="Theme" @change=${(event: Event) => tell("theme", chosen(event))}>
            ${themes}
          </select>
          <button class="quiet" @click=${() => tell("sign-out")}>Sign out</button>
        </div>
      </div>
    </header>`;
  }

  #pagesOf(database: string): TemplateResult {
    const { page } = this.route;
    const open = (event: Event): void => {
      location.hash = linkTo(chosen(event), page === "upload" ? "ask" : page);
    };
    const options = [...new Set([...this.names, database])].map(
      (name) => html`<option value=${name} .selected=${name === database}>${name}</option>`,
    );
    const links = Object.entries(PAGES).map(([name, { title, icon }]) =>
      this.#link(linkTo(database, name as Page), icon, title, name === page),
    );
    return html`<select aria-label="Database" @change=${open}>${options}</select>${links}`;
  }

  #link(href: string, picture: IconName, title: string, isCurrent: boolean): TemplateResult {
    return html`<a href=${href} aria-current=${isCurrent ? "page" : "false"}
      @click=${() => this.#setOpen(false)}>${icon(picture)}${title}</a>`;
  }

  #setOpen(isOpen: boolean): void {
    this.isOpen = isOpen;
  }
}

function chosen(event: Event): string {
  return (event.target as HTMLSelectElement).value;
}
