import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { Cell, Result, ResultColumn } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import type { Content } from "../ui/states.ts";
import { count } from "../ui/words.ts";
import { blobBytes, isNumeric } from "./cells.ts";
import { type Order, sortedRows } from "./sort.ts";

const PAGE_ROWS = 200;
const LONG_CELL = 200;
const ARROWS = { ascending: "↑", descending: "↓", none: "↕" };

@customElement("tabiya-table")
export class ResultTable extends LitElement {
  static override styles = [
    base,
    css`
      .scroll {
        max-height: var(--table-height, 340px);
        overflow: auto;
        border: 1px solid var(--line);
        border-radius: var(--radius);
      }
      table {
        width: 100%;
        border-spacing: 0;
        font-size: 13px;
        font-variant-numeric: tabular-nums;
      }
      th {
        position: sticky;
        top: 0;
        padding: 0;
        background: var(--sunken);
        border-bottom: 1px solid var(--line);
      }
      th button {
        width: 100%;
        justify-content: flex-start;
        background: none;
        border: 0;
        border-radius: 0;
        font-weight: 600;
        white-space: nowrap;
        outline-offset: -2px;
      }
      th.number button {
        flex-direction: row-reverse;
      }
      .arrow {
        color: var(--accent);
      }
      th[aria-sort="none"]:not(:hover, :focus-within) .arrow {
        visibility: hidden;
      }
      td {
        padding: 6px 12px;
        vertical-align: top;
      }
      td.marked {
        background: var(--tint);
        font-weight: 600;
      }
      td.number {
        text-align: end;
      }
      td > * {
        display: inline-block;
        width: max-content;
        max-width: 48ch;
        overflow-wrap: anywhere;
        white-space: pre-wrap;
      }
      tr + tr td {
        border-top: 1px solid var(--line);
      }
      td i,
      summary {
        color: var(--muted);
      }
      details[open] .opening {
        display: none;
      }
      .more {
        margin: 8px 12px;
      }
    `,
  ];

  @property({ attribute: false }) result!: Result;
  @property() label = "Result";
  /** The positions of columns to draw the eye to. */
  @property({ attribute: false }) marked: number[] = [];
  @state() private order: Order | undefined;
  @state() private shown = PAGE_ROWS;

  override willUpdate(changed: PropertyValues<this>): void {
    if (changed.has("result")) {
      this.order = undefined;
      this.shown = PAGE_ROWS;
    }
  }

  override render(): TemplateResult {
    const { columns } = this.result;
    const rows = this.order === undefined ? this.result.rows : sortedRows(this.result, this.order);
    const cellsOf = (row: Cell[]): TemplateResult[] =>
      columns.map((column, index) => {
        const kind = `${alignment(column)} ${this.marked.includes(index) ? "marked" : ""}`;
        return html`<td class=${kind}>${cellContent(row[index] ?? null, column)}</td>`;
      });

    return html`<div class="scroll" tabindex="0" role="group" aria-label=${this.label}>
      <table aria-label=${this.label}>
        <thead><tr>${columns.map((column, index) => this.#header(column, index))}</tr></thead>
        <tbody>${rows.slice(0, this.shown).map((row) => html`<tr>${cellsOf(row)}</tr>`)}</tbody>
      </table>
      ${rows.length > this.shown ? this.#more(rows.length - this.shown) : nothing}
    </div>`;
  }

  #header(column: ResultColumn, index: number): TemplateResult {
    const direction = this.order?.column === index ? this.order.direction : "none";
    const sort = (): void => {
      const next = direction === "none" ? "ascending" : "descending";
      this.order = direction === "descending" ? undefined : { column: index, direction: next };
    };
    return html`<th scope="col" class=${alignment(column)} aria-sort=${direction}>
      <button @click=${sort}>
        ${column.name || `Column ${index + 1}`}<span class="arrow" aria-hidden="true">${ARROWS[direction]}</span>
      </button>
    </th>`;
  }

  #more(left: number): TemplateResult {
    const show = (): void => {
      this.shown += PAGE_ROWS;
    };
    return html`<button class="more" @click=${show}>Show more (${count(left, "row")} left)</button>`;
  }
}

function alignment({ type }: ResultColumn): string {
  return isNumeric(type) ? "number" : "";
}

/** What is not the value itself is in italics, so that NULL and the text "NULL" differ. */
function cellContent(cell: Cell, { type }: ResultColumn): Content {
  if (cell === null) {
    return html`<i>NULL</i>`;
  }
  const text = String(cell);
  if (type === "blob") {
    return html`<details><summary><i>${count(blobBytes(text), "byte")}</i></summary>${text}</details>`;
  }
  if (text.length > LONG_CELL) {
    const opening = html`<span class="opening">${text.slice(0, LONG_CELL / 2)}… </span>`;
    const size = html`<i>${count(text.length, "character")}</i>`;
    return html`<details><summary>${opening}${size}</summary><bdi>${text}</bdi></details>`;
  }
  return text === "" ? html`<i>empty</i>` : html`<bdi>${text}</bdi>`;
}
