import { css, html, LitElement, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import { keyed } from "lit/directives/keyed.js";
import type { Tabiya } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { Remote } from "../ui/remote.ts";
import type { Content } from "../ui/states.ts";
import { PAGES, type Route, routeOf } from "./route.ts";
import "./database-view.ts";
import "./pages/upload.ts";
import "./sidebar.ts";

/** The sidebar, and the page that the address names. */
@customElement("tabiya-shell")
export class Shell extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        display: grid;
        grid-template: minmax(0, 1fr) / 236px minmax(0, 1fr);
        height: 100%;
      }
      main {
        overflow-y: auto;
      }
      main > :is(p, .notice) {
        margin: var(--gutter);
      }
      .skip {
        position: absolute;
        top: 8px;
        left: 8px;
        z-index: 1;
      }
      .skip:not(:focus) {
        translate: 0 -80px;
      }
      @media (max-width: 720px) {
        :host {
          grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
        }
      }
    `,
  ];

  @property({ attribute: false }) api!: Tabiya;
  @property() theme = "auto";
  @state() route = routeOf(location.hash);

  readonly #names = new Remote(this, async (signal) =>
    (await this.api.databases({ signal })).map(({ name }) => name),
  );

  readonly #onNavigate = (): void => {
    const route = routeOf(location.hash);
    // The sidebar stays on its database while another is being added.
    this.route = route.page === "upload" ? { ...route, database: this.route.database } : route;
  };

  override connectedCallback(): void {
    super.connectedCallback();
    addEventListener("hashchange", this.#onNavigate);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    removeEventListener("hashchange", this.#onNavigate);
  }

  override render(): TemplateResult {
    const names = this.#names.value ?? [];
    const route = { ...this.route, database: this.route.database ?? names[0] };
    const changed = async ({ detail }: CustomEvent<string>): Promise<void> => {
      await this.#names.load();
      location.hash = detail;
    };
    return html`<button class="skip" @click=${this.#focusPage}>Skip to the page</button>
      <tabiya-sidebar .names=${names} .route=${route} theme=${this.theme}></tabiya-sidebar>
      <main tabindex="-1" @databases-changed=${changed}>
        ${this.#names.render(() => this.#page(route, names))}
      </main>`;
  }

  override updated(changed: PropertyValues<this>): void {
    const { page, database } = this.route;
    const title = page === "upload" ? "Add a database" : PAGES[page].title;
    document.title = [title, page !== "upload" && database, "Tabiya"].filter(Boolean).join(" · ");
    if (changed.get("route") !== undefined && page !== "ask") {
      this.#focusPage();
    }
  }

  #page(route: Route, names: string[]): Content {
    const { page, database } = route;
    if (page === "upload" || database === undefined) {
      return html`<tabiya-upload .api=${this.api} .names=${names}></tabiya-upload>`;
    }
    const view = html`<tabiya-database .api=${this.api} name=${database} .route=${route}></tabiya-database>`;
    return html`${keyed(database, view)}`;
  }

  #focusPage(): void {
    this.renderRoot.querySelector("main")?.focus();
  }
}
