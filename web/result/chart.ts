import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import { base } from "../styles/base.ts";
import type { Plot } from "./chart-plan.ts";
import type { Palette } from "./draw-plot.ts";

const SWATCHES = ["text", "grid", "first", "second", "third", "fourth", "fifth"];

@customElement("tabiya-chart")
export class ResultChart extends LitElement {
  static override styles = [
    base,
    css`
      .frame {
        position: relative;
      }
      /* The end of this transition tells of a new theme, whoever set it. */
      i {
        transition: color 1ms;
      }
      .text {
        color: var(--muted);
      }
      .grid {
        color: var(--line);
      }
      .first {
        color: var(--accent);
      }
      .second {
        color: var(--blue);
      }
      .third {
        color: var(--warning);
      }
      .fourth {
        color: var(--violet);
      }
      .fifth {
        color: var(--danger);
      }
    `,
  ];

  @property({ attribute: false }) plot!: Plot;

  #chart: { destroy(): void } | undefined;

  override connectedCallback(): void {
    super.connectedCallback();
    this.requestUpdate();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#chart?.destroy();
    this.#chart = undefined;
  }

  override render(): TemplateResult {
    const { kind, along, series } = this.plot;
    const names = series.map(({ name }) => name).join(", ");
    const label = `A ${kind} chart of ${names} by ${along}. The table holds its figures.`;
    return html`<div class="frame"><canvas role="img" aria-label=${label}></canvas></div>
      <span @transitionend=${() => this.requestUpdate()}>
        ${SWATCHES.map((name) => html`<i class=${name}></i>`)}
      </span>`;
  }

  override async updated(): Promise<void> {
    const canvas = this.renderRoot.querySelector("canvas");
    canvas?.parentElement?.style.setProperty("height", `${heightOf(this.plot)}px`);

    // Chart.js is most of the code, and many pages never draw.
    const { drawPlot } = await import("./draw-plot.ts");
    if (canvas !== null && this.isConnected) {
      this.#chart?.destroy();
      this.#chart = drawPlot(canvas, this.plot, this.#palette());
    }
  }

  #palette(): Palette {
    const swatches = [...this.renderRoot.querySelectorAll("i")];
    const [text = "", grid = "", ...series] = swatches.map((i) => getComputedStyle(i).color);
    return { text, grid, series, font: getComputedStyle(this).fontFamily };
  }
}

function heightOf({ kind, series }: Plot): number {
  const bars = series[0]?.points.length ?? 0;
  return kind === "bar" ? 64 + bars * (14 + 12 * series.length) : 240;
}
