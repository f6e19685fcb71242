import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { Column, DatabaseClient, Result, Table } from "../../client/index.ts";
import { qualifiedName } from "../../core/schema.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { count } from "../ui/words.ts";
import "../result/table.ts";

const SAMPLE_ROWS = 20;

/** One table of the schema: its columns and what they hold, and its first rows on request. */
@customElement("tabiya-table-card")
export class TableCard extends LitElement {
  static override styles = [
    base,
    css`
      summary strong {
        margin: 0 8px 0 4px;
        font-weight: 600;
        overflow-wrap: anywhere;
      }
      summary::marker {
        color: var(--muted);
      }
      details.card > summary {
        padding-block: 12px;
      }
      li.padded {
        display: grid;
        grid-template-columns: 2fr 1.2fr 5fr;
        gap: 2px 16px;
        padding-block: 8px;
        align-items: baseline;
      }
      ul,
      li + li,
      .sample {
        border-top: 1px solid var(--line);
      }
      @media (max-width: 720px) {
        li.padded {
          grid-template-columns: 1fr auto;
        }
        li > :last-child {
          grid-column: 1 / -1;
        }
      }
    `,
  ];

  @property({ attribute: false }) database!: DatabaseClient;
  @property({ attribute: false }) table!: Table;
  @property({ type: Boolean }) open = false;
  @state() private sample: Result | undefined;

  readonly #sampling = new Action(this);

  override render(): TemplateResult {
    const { kind, rows, columns, description } = this.table;
    const size = kind === "view" ? "view" : count(rows, "row");
    const facts = [size, count(columns.length, "column"), description];
    const toggle = (event: Event): void => {
      this.open = (event.target as HTMLDetailsElement).open;
    };
    return html`<details class="card" .open=${this.open} @toggle=${toggle}>
      <summary class="padded">
        <strong>${qualifiedName(this.table)}</strong>
        <span class="small muted">${facts.filter(Boolean).join(" · ")}</span>
      </summary>
      ${this.open ? this.#content() : nothing}
    </details>`;
  }

  #content(): TemplateResult {
    const label = `First rows of ${qualifiedName(this.table)}`;
    const rows = this.sample
      ? html`<tabiya-table label=${label} .result=${this.sample}></tabiya-table>`
      : nothing;
    return html`<ul>${this.table.columns.map((column) => this.#column(column))}</ul>
      <div class="padded stack sample">
        <div><button @click=${() => this.#sampling.run(() => this.#readSample())}>
          Show the first ${SAMPLE_ROWS} rows
        </button></div>
        ${rows}${this.#sampling.failure}
      </div>`;
  }

  #column(column: Column): TemplateResult {
    const { primaryKey, foreignKeys } = this.table;
    const links = foreignKeys
      .filter(({ columns }) => columns.includes(column.name))
      .map(
        ({ references, inferred }) => `${inferred ? "Likely joins" : "Joins"} ${references.table}`,
      );
    const key = primaryKey.includes(column.name) && "Primary key";
    const facts = [column.description, key, ...links, ...holdings(column)].filter(Boolean);
    return html`<li class="padded">
      <span>${column.name}</span>
      <code class="muted">${column.type.toLowerCase()}</code>
      <span class="small muted">${facts.join(" · ")}</span>
    </li>`;
  }

  async #readSample(): Promise<void> {
    const { namespace, name } = this.table;
    const quoted = [namespace, name].flatMap((part) =>
      part ? `"${part.replaceAll('"', '""')}"` : [],
    );
    this.sample = await this.database.query(
      `SELECT * FROM ${quoted.join(".")} LIMIT ${SAMPLE_ROWS}`,
    );
  }
}

function holdings({ type, profile }: Column): string[] {
  if (profile === undefined) {
    return [];
  }
  const { range, frequent, nulls, complete, dateFormat } = profile;
  const isWords = /char|text/i.test(type) && dateFormat === undefined && frequent.length > 0;
  const common = frequent.slice(0, 4).map(({ value }) => value);
  return [
    range && !isWords ? `${range.min} to ${range.max}` : common.join(", "),
    nulls > 0 ? `${nulls.toLocaleString("en-US")} NULL` : "",
    complete ? "" : "from a sample",
  ];
}
