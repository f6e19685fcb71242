import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import type { Result } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { notice } from "../ui/states.ts";
import { count } from "../ui/words.ts";
import { planChart } from "./chart-plan.ts";
import "./chart.ts";
import "./table.ts";

/** Rows as one number, or as a table under the chart that suits them. */
@customElement("tabiya-result")
export class ResultView extends LitElement {
  static override styles = [
    base,
    css`
      tabiya-chart + tabiya-table {
        --table-height: 212px;
      }
      dt {
        color: var(--muted);
        overflow-wrap: anywhere;
      }
      dd {
        font-size: 36px;
        font-weight: 650;
        letter-spacing: -0.03em;
        line-height: 1.2;
      }
    `,
  ];

  @property({ attribute: false }) result!: Result;

  override render(): TemplateResult {
    const { rows, truncated } = this.result;
    const plan = planChart(this.result);
    if (plan?.kind === "number") {
      return html`<dl><dt>${plan.name}</dt><dd>${plan.value}</dd></dl>`;
    }
    const size = count(rows.length, "row");
    const cut =
      "This is not the whole result: rows were left out, or a cell was shortened. " +
      `The table holds ${size}, and sorts only those.`;
    return html`<div class="stack">
      ${plan === undefined ? nothing : html`<tabiya-chart .plot=${plan}></tabiya-chart>`}
      <tabiya-table .result=${this.result}></tabiya-table>
      ${truncated ? notice("warning", cut) : html`<p class="small muted">${size}</p>`}
    </div>`;
  }
}
