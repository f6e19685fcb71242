import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import type { Answer, Confidence } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { icon } from "../ui/icons.ts";
import { type Content, notice, type Tone } from "../ui/states.ts";

const CONFIDENCE: Record<Confidence["level"], [Tone, string]> = {
  high: ["good", "High confidence"],
  medium: ["warning", "Medium confidence"],
  low: ["error", "Low confidence"],
};

/** Where an answer's SQL came from, and how far to trust it. */
export function provenance({ origin, confidence }: Answer): Content {
  if (origin === "verified") {
    return html`<span class="badge good">${icon("verified")}Verified query</span>`;
  }
  const cached = origin === "cache" ? html`<span class="badge plain">Cached SQL</span>` : nothing;
  if (confidence === undefined) {
    return cached;
  }
  const [tone, text] = CONFIDENCE[confidence.level];
  return html`<span class="badge ${tone}" title=${confidence.reasons.join(" ")}>${text}</span>${cached}`;
}

/** What an answer rests on that its rows do not show. */
@customElement("tabiya-grounds")
export class Grounds extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        display: contents;
      }
      dl {
        display: grid;
        grid-template-columns: auto 1fr;
        gap: 4px 16px;
        font-size: 13px;
      }
      dt {
        grid-column: 1;
        color: var(--muted);
      }
      dd {
        grid-column: 2;
      }
    `,
  ];

  @property({ attribute: false }) answer!: Answer;

  override render(): TemplateResult {
    const groups = Object.entries(groundsOf(this.answer)).filter(([, lines]) => lines?.length);
    const entries = groups.map(
      ([title, lines]) => html`<dt>${title}</dt>${lines?.map((line) => html`<dd>${line}</dd>`)}`,
    );
    return html`${groups.length > 0 ? html`<dl>${entries}</dl>` : nothing}
      ${this.answer.warnings.map((warning) => notice("warning", warning))}`;
  }
}

function groundsOf(answer: Answer): Record<string, string[] | undefined> {
  const { confidence, assumptions, clarified, knowledge, repairs } = answer;
  return {
    Doubts: confidence?.level === "high" ? [] : confidence?.reasons,
    Assumed: assumptions,
    "You said": clarified?.map(({ term, reply }) => `${term}: ${reply}`),
    Definitions: knowledge?.map(({ name, definition }) => `${name}: ${definition}`),
    Corrected: repairs?.map(({ from, to }) => `${from} → ${to}`),
  };
}
