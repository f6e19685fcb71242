import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import { html as staticHtml, unsafeStatic } from "lit/static-html.js";
import type { DatabaseSummary, Tabiya } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { Remote } from "../ui/remote.ts";
import type { Route } from "./route.ts";
import "./pages/ask.ts";
import "./pages/history.ts";
import "./pages/knowledge.ts";
import "./pages/schema.ts";
import "./pages/settings.ts";
import "./pages/verified.ts";

const POLL_MS = 1_500;

/** Keeps one database's summary fresh for its pages, which emit `database-changed` when they change it. */
@customElement("tabiya-database")
export class DatabaseView extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        height: 100%;
      }
      :host > :is(p, .notice) {
        margin: var(--gutter);
      }
    `,
  ];

  @property({ attribute: false }) api!: Tabiya;
  @property() name = "";
  @property({ attribute: false }) route!: Route;

  readonly #summary: Remote<DatabaseSummary> = new Remote(this, async (signal) => {
    const summary = await this.api.database(this.name).describe({ signal });
    if (summary.status === "indexing") {
      setTimeout(() => signal.aborted || this.#summary.load(), POLL_MS);
    }
    return summary;
  });

  /** It may have been changed elsewhere since the last page was opened. */
  override willUpdate(changed: PropertyValues<this>): void {
    if (this.hasUpdated && changed.get("route")?.page !== this.route.page && changed.has("route")) {
      this.#summary.load();
    }
  }

  override render(): TemplateResult {
    return html`${this.#summary.render((summary) => this.#pages(summary))}`;
  }

  /** The conversation is only hidden behind other pages, so that a look at the schema loses nothing. */
  #pages(summary: DatabaseSummary): TemplateResult {
    const { page, conversation } = this.route;
    const reload = (): Promise<void> => this.#summary.load();
    const tag = unsafeStatic(`tabiya-${page}-page`);
    const other = staticHtml`<${tag} .api=${this.api} .summary=${summary} @database-changed=${reload}></${tag}>`;
    return html`<tabiya-ask-page ?hidden=${page !== "ask"} .api=${this.api} .summary=${summary}
        .conversation=${conversation} @database-changed=${reload}></tabiya-ask-page>
      ${page === "ask" ? nothing : other}`;
  }
}
