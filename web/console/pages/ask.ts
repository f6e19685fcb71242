import { css, html, nothing, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { Answer } from "../../../client/index.ts";
import { Thread } from "../../chat/thread.ts";
import { base } from "../../styles/base.ts";
import { Action } from "../../ui/action.ts";
import { emit } from "../../ui/emit.ts";
import { icon } from "../../ui/icons.ts";
import { Remote } from "../../ui/remote.ts";
import { type Content, waiting } from "../../ui/states.ts";
import { count } from "../../ui/words.ts";
import { DatabasePage } from "../page.ts";
import { linkTo, routeOf } from "../route.ts";
import { suggestQuestions } from "../suggestions.ts";
import type { Viewer } from "../view-as.ts";
import "../../chat/chat.ts";
import "../view-as.ts";

@customElement("tabiya-ask-page")
export class AskPage extends DatabasePage {
  static override styles = [
    base,
    css`
      :host {
        display: flex;
        flex-direction: column;
        height: 100%;
      }
      .bar {
        padding: 10px var(--gutter);
        border-bottom: 1px solid var(--line);
      }
      .bar h1 {
        flex: 1 1 0;
        min-width: 80px;
        font-size: var(--body);
        letter-spacing: 0;
      }
      .badge {
        white-space: normal;
      }
      .above {
        width: 100%;
        max-width: calc(820px + 2 * var(--gutter));
        margin: 0 auto;
        padding: 12px var(--gutter) 0;
      }
      tabiya-chat {
        flex: 1;
      }
      .welcome h2 {
        font-size: var(--title);
        font-weight: 650;
        letter-spacing: -0.02em;
      }
    `,
  ];

  /** The one that the address names. */
  @property() conversation: string | undefined;
  @property({ type: Boolean }) override hidden = false;
  @state() private thread!: Thread;
  @state() private viewer: Viewer | undefined;
  @state() private isChoosingRole = false;

  readonly #examples = new Remote(this, (signal) => this.database.examples.list({ signal }));
  readonly #opening = new Action(this);

  override willUpdate(changed: PropertyValues<this>): void {
    this.thread ??= this.#threadOf([]);
    const { conversation } = this;
    if (changed.has("conversation") && conversation && conversation !== this.thread.conversation) {
      this.#opening.run(() => this.#open(conversation));
    }
    if (changed.get("hidden") === true) {
      this.isChoosingRole = false;
      this.#examples.load();
    }
  }

  override updated(changed: PropertyValues<this>): void {
    // The address changes a moment before this page is told that it has been left.
    const { page, database = this.summary.name } = routeOf(location.hash);
    if (page !== "ask" || database !== this.summary.name || this.#opening.busy) {
      return;
    }
    // A reload then comes back to this conversation.
    const shown = this.viewer === undefined ? this.thread.conversation : undefined;
    history.replaceState(null, "", linkTo(this.summary.name, "ask", shown));
    const isNew = (changed as PropertyValues).has("thread") || changed.has("hidden");
    if (isNew && matchMedia("(hover: hover)").matches) {
      requestAnimationFrame(() =>
        this.renderRoot.querySelector<HTMLElement>("tabiya-chat")?.focus(),
      );
    }
  }

  override render(): TemplateResult {
    const above = this.#above();
    // They come from the whole schema, of which a role may see only part.
    const examples = this.viewer === undefined ? (this.#examples.value ?? []) : undefined;
    const suggestions = examples ? suggestQuestions(this.summary.tables, examples) : [];
    return html`<div class="row bar">
        <h1>${this.summary.name}</h1>
        ${this.#roleControl()}
        <button class="quiet" @click=${() => this.#start(this.viewer)}>${icon("plus")}New conversation</button>
      </div>
      ${above === nothing ? nothing : html`<div class="above">${above}</div>`}
      <tabiya-chat ?hidden=${this.#opening.busy} .thread=${this.thread} .suggestions=${suggestions}
        @progress=${() => this.requestUpdate()} @settled=${() => emit(this, "database-changed")}>
        ${this.#welcome()}
      </tabiya-chat>`;
  }

  #roleControl(): TemplateResult {
    if (this.viewer !== undefined) {
      return html`<span class="badge warning">Viewing as ${this.viewer.label}</span>
        <button class="quiet" @click=${() => this.#start(undefined)}>Stop viewing</button>`;
    }
    const toggle = (): void => {
      this.isChoosingRole = !this.isChoosingRole;
    };
    return html`<button class="quiet" aria-expanded=${this.isChoosingRole} @click=${toggle}>
      ${icon("user")}View as
    </button>`;
  }

  #above(): Content {
    if (this.isChoosingRole) {
      return html`<tabiya-view-as .api=${this.api} .summary=${this.summary}
        @viewer=${({ detail }: CustomEvent<Viewer>) => this.#start(detail)}></tabiya-view-as>`;
    }
    return this.#opening.busy ? waiting("Opening the conversation…") : this.#opening.failure;
  }

  #welcome(): TemplateResult {
    const { name, tables, status, warnings } = this.summary;
    const warned = warnings.length > 0 ? `, with ${count(warnings.length, "warning")}` : "";
    const holdings = html`This database has
      <a href=${linkTo(name, "schema")}>${count(tables.length, "table")}${warned}</a>.
      ${status === "indexing" ? "It is still being indexed, and you can ask already." : nothing}`;
    return html`<div class="stack tight welcome">
      <h2>What would you like to know?</h2>
      <p class="muted">${this.viewer ? "Answers hold only what this role may see." : holdings}</p>
    </div>`;
  }

  #start(viewer: Viewer | undefined): void {
    this.viewer = viewer;
    this.isChoosingRole = false;
    this.#opening.clear();
    this.thread = this.#threadOf([]);
  }

  /** A conversation comes without its rows, which each answer has. */
  async #open(conversation: string): Promise<void> {
    const listed = await this.api.conversation(conversation);
    const answers = await Promise.all(listed.map(({ id }) => this.api.answer(id).get()));
    this.viewer = undefined;
    this.thread = this.#threadOf(answers);
  }

  #threadOf(answers: Answer[]): Thread {
    const api = this.viewer?.api ?? this.api;
    const isTenant = this.viewer === undefined;
    const database = api.database(this.summary.name);
    const canUndo = isTenant && this.summary.source === "hosted";
    return new Thread(
      { api, database, isTenant, canUndo, showsSql: true, showsTrace: true },
      answers,
    );
  }
}
