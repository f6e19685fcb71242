import { type CSSResultGroup, css, html, LitElement, nothing, type TemplateResult } from "lit";
import { property } from "lit/decorators.js";
import type { DatabaseClient, DatabaseSummary, Tabiya } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import type { Content } from "../ui/states.ts";

export const pageStyles = [
  base,
  css`
    .page {
      max-width: 920px;
      margin-inline: auto;
      padding: calc(var(--gutter) * 1.5) var(--gutter) 64px;
    }
    .heading {
      align-items: start;
      gap: 12px;
    }
    .heading > :first-child {
      flex: 1 1 280px;
    }
  `,
];

export function page(
  heading: { title: string; about: string; actions?: Content },
  content: Content,
): TemplateResult {
  return html`<div class="page stack loose">
    <div class="row heading">
      <div class="stack tight"><h1>${heading.title}</h1><p class="muted">${heading.about}</p></div>
      ${heading.actions ? html`<div class="row">${heading.actions}</div>` : nothing}
    </div>
    ${content}
  </div>`;
}

/** A page about one database. */
export abstract class DatabasePage extends LitElement {
  static override styles: CSSResultGroup = pageStyles;

  @property({ attribute: false }) api!: Tabiya;
  @property({ attribute: false }) summary!: DatabaseSummary;

  protected get database(): DatabaseClient {
    return this.api.database(this.summary.name);
  }
}
