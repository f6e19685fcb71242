import { html, nothing, type TemplateResult } from "lit";
import type { FinishedStep } from "../../client/index.ts";
import { icon } from "../ui/icons.ts";
import { duration, spoken } from "../ui/words.ts";

const DEEDS: Record<string, string> = {
  recall: "Reused earlier SQL",
  clarify: "Checked the question",
  generate: "Wrote SQL",
  execute: "Ran the query",
  revise: "Checked the SQL",
  vote: "Weighed the answer",
};

export function stepList(steps: FinishedStep[]): TemplateResult {
  return html`<ol class="stack tight" aria-label="Steps">${steps.map(stepItem)}</ol>`;
}

function stepItem({ name, ms, notes = [], degraded }: FinishedStep): TemplateResult {
  return html`<li>
    <p class="row">
      ${icon(degraded === undefined ? "check" : "alert")}${DEEDS[name] ?? spoken(name)}
      <span class="small muted">${duration(ms)}</span>
    </p>
    ${notes.map((note) => html`<p class="small muted">${note}</p>`)}
    ${degraded === undefined ? nothing : html`<p class="small muted">${degraded}</p>`}
  </li>`;
}
