import { html, nothing, type TemplateResult } from "lit";
import type { Answer } from "../../client/index.ts";

/** A reply by number, and the words to show for it. An option's own words could be a number too. */
export interface Choice {
  question: string;
  shown: string;
}

/** A question asked back. `choose` is left out once the conversation has moved on. */
export function clarification(answer: Answer, choose?: (choice: Choice) => void): TemplateResult {
  const options = answer.clarification?.options ?? [];
  const [question] = (answer.message ?? "").split(/\n\s*1\. /);
  const buttons = options.map(
    (shown, index) =>
      html`<button ?disabled=${choose === undefined}
        @click=${() => choose?.({ question: String(index + 1), shown })}>${shown}</button>`,
  );
  const hint = options.length > 0 ? "Or reply in your own words." : "Reply in your own words.";
  return html`<p>${question}</p>
    ${options.length > 0 ? html`<div class="row">${buttons}</div>` : nothing}
    ${choose === undefined ? nothing : html`<p class="small muted">${hint}</p>`}`;
}
