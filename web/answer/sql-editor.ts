import { html, LitElement, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { DatabaseClient, Result } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { emit } from "../ui/emit.ts";
import "./sql.ts";

/** SQL that the user wrote, and its rows. */
export interface Rerun {
  sql: string;
  result: Result;
}

/** Shows SQL, and lets it be edited and run. Emits `rerun`. */
@customElement("tabiya-sql-editor")
export class SqlEditor extends LitElement {
  static override styles = base;

  @property({ attribute: false }) database!: DatabaseClient;
  @property() sql = "";
  @state() private editing = false;

  readonly #running = new Action(this);

  override render(): TemplateResult {
    if (!this.editing) {
      return html`<div class="stack">
        <tabiya-sql .sql=${this.sql}></tabiya-sql>
        <div><button @click=${() => this.#setEditing(true)}>Edit SQL</button></div>
      </div>`;
    }
    const run = this.#running.submit(async (field) => {
      const sql = field("sql");
      emit(this, "rerun", { sql, result: await this.database.query(sql) } satisfies Rerun);
      await this.#setEditing(false);
    });
    const lines = Math.min(Math.max(this.sql.split("\n").length + 1, 4), 20);
    return html`<form class="stack" @submit=${run} @keydown=${this.#onKey}>
      <textarea name="sql" class="code" aria-label="SQL" spellcheck="false" required
        rows=${lines} .value=${this.sql}></textarea>
      ${this.#running.failure}
      <div class="row">
        <button class="primary" aria-disabled=${this.#running.busy}>Run</button>
        <button type="button" @click=${() => this.#setEditing(false)}>Cancel</button>
        <span class="small muted">Ctrl+Enter runs it. It can only read.</span>
      </div>
    </form>`;
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      (event.currentTarget as HTMLFormElement).requestSubmit();
    }
  }

  async #setEditing(editing: boolean): Promise<void> {
    this.editing = editing;
    this.#running.clear();
    await this.updateComplete;
    this.renderRoot.querySelector<HTMLElement>("textarea, button")?.focus();
  }
}
