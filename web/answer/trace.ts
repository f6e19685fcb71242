import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import type { Answer, Trace } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { count } from "../ui/words.ts";
import { stepList } from "./steps.ts";

/** How an answer came about: its steps, what each found, and every prompt and reply. */
@customElement("tabiya-trace")
export class TraceView extends LitElement {
  static override styles = [
    base,
    css`
      summary {
        padding: 4px 0;
      }
      pre {
        margin: 2px 0 8px;
        padding: 10px 12px;
        background: var(--sunken);
        border-radius: var(--radius);
      }
    `,
  ];

  @property({ attribute: false }) answer!: Answer;

  override render(): TemplateResult {
    const { steps, usage, trace } = this.answer;
    return html`<div class="stack">
      ${stepList(steps)}
      <div>${trace?.findings.map(finding)}${trace?.calls.map(call)}</div>
      <p class="small muted">
        ${count(usage.modelCalls, "model call")} · ${count(usage.promptTokens, "token")} in ·
        ${count(usage.completionTokens, "token")} out
      </p>
    </div>`;
  }
}

function finding({ step, name, value }: Trace["findings"][number]): TemplateResult {
  return html`<details>
    <summary>Found: ${name} <span class="muted">in ${step}</span></summary>
    <pre>${typeof value === "string" ? value : JSON.stringify(value, null, 2)}</pre>
  </details>`;
}

function call({ step, messages, completions }: Trace["calls"][number]): TemplateResult {
  const part = (role: string, text: string): TemplateResult =>
    html`<p class="small muted">${role}</p><pre>${text}</pre>`;
  return html`<details>
    <summary>Model call <span class="muted">in ${step}</span></summary>
    ${messages.map(({ role, content }) => part(role, content))}
    ${completions.map(({ text, cutOff }) => part(cutOff ? "reply, cut off" : "reply", text))}
  </details>`;
}
