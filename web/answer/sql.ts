import hljs from "highlight.js/lib/core";
import grammar from "highlight.js/lib/languages/sql";
import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import { unsafeHTML } from "lit/directives/unsafe-html.js";
import { base } from "../styles/base.ts";

hljs.registerLanguage("sql", grammar);

@customElement("tabiya-sql")
export class SqlText extends LitElement {
  static override styles = [
    base,
    css`
      pre {
        padding: 10px 12px;
        background: var(--sunken);
        border-radius: var(--radius);
      }
      .hljs-keyword,
      .hljs-type {
        color: var(--blue);
      }
      .hljs-built_in {
        color: var(--violet);
      }
      .hljs-string {
        color: var(--good);
      }
      .hljs-number,
      .hljs-literal {
        color: var(--warning);
      }
      .hljs-comment {
        color: var(--muted);
        font-style: italic;
      }
    `,
  ];

  @property() sql = "";

  override render(): TemplateResult {
    // highlight.js escapes all of the text, and adds only spans.
    const { value } = hljs.highlight(this.sql, { language: "sql" });
    return html`<pre><code>${unsafeHTML(value)}</code></pre>`;
  }
}
