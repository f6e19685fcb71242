import { css, html, nothing, type TemplateResult } from "lit";
import { customElement, state } from "lit/decorators.js";
import { repeat } from "lit/directives/repeat.js";
import type { Table } from "../../../client/index.ts";
import { qualifiedName } from "../../../core/schema.ts";
import { Action } from "../../ui/action.ts";
import { emit } from "../../ui/emit.ts";
import { empty, notice, waiting } from "../../ui/states.ts";
import { count, moment } from "../../ui/words.ts";
import { DatabasePage, page, pageStyles } from "../page.ts";
import "../table-card.ts";

const SOURCES = { hosted: "Uploaded", d1: "D1", postgres: "PostgreSQL" };

@customElement("tabiya-schema-page")
export class SchemaPage extends DatabasePage {
  static override styles = [
    pageStyles,
    css`
      input {
        width: 220px;
      }
    `,
  ];

  @state() private search = "";

  readonly #refreshing = new Action(this);

  override render(): TemplateResult {
    const { tables, source, refreshedAt, status, warnings } = this.summary;
    const about = `${SOURCES[source]} · ${count(tables.length, "table")} · read on ${moment(refreshedAt)}`;
    const search = (event: Event): void => {
      this.search = (event.target as HTMLInputElement).value.trim().toLowerCase();
    };
    const refresh = async (): Promise<void> => {
      await this.database.refresh();
      emit(this, "database-changed");
    };
    const actions = html`<input type="search" aria-label="Find a table or column"
        placeholder="Find a table or column" @input=${search} />
      <button aria-disabled=${this.#refreshing.busy} @click=${() => this.#refreshing.run(refresh)}>Refresh</button>`;

    return page(
      { title: "Schema", about, actions },
      html`<div class="stack">
        ${status === "indexing" ? waiting("Profiling and indexing the tables…") : nothing}
        ${this.#refreshing.failure}
        ${warnings.map((warning) => notice(status === "failed" ? "error" : "warning", warning))}
        ${this.#tables(tables.filter((table) => this.#matches(table)))}
      </div>`,
    );
  }

  #matches(table: Table): boolean {
    const names = [qualifiedName(table), ...table.columns.map(({ name }) => name)];
    return names.some((name) => name.toLowerCase().includes(this.search));
  }

  #tables(tables: Table[]): TemplateResult {
    if (tables.length === 0) {
      const why = this.search
        ? "No table or column has that in its name."
        : "The database is empty.";
      return empty("table", "No tables", why);
    }
    const card = (table: Table, index: number): TemplateResult =>
      html`<tabiya-table-card .database=${this.database} .table=${table} .open=${index === 0}></tabiya-table-card>`;
    return html`${repeat(tables, qualifiedName, card)}`;
  }
}
