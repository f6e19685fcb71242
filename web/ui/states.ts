import { html, nothing, type TemplateResult } from "lit";
import { type IconName, icon } from "./icons.ts";

export type Content = TemplateResult | string | typeof nothing;

export type Tone = "good" | "warning" | "error" | "plain";

const ICONS: Record<Tone, IconName> = {
  good: "check",
  warning: "alert",
  error: "alert",
  plain: "info",
};

export function notice(tone: Tone, text: Content, action: Content = nothing): TemplateResult {
  return html`<div class="notice ${tone}" role=${tone === "error" ? "alert" : "status"}>
    ${icon(ICONS[tone])}
    <div class="grow stack"><p>${text}</p>${action === nothing ? nothing : html`<div>${action}</div>`}</div>
  </div>`;
}

export function failure(message: string, retry: () => void): TemplateResult {
  return notice("error", message, html`<button type="button" @click=${retry}>Try again</button>`);
}

export function waiting(text: string): TemplateResult {
  return html`<p class="row muted" role="status"><span class="spinner"></span>${text}</p>`;
}

export function empty(picture: IconName, title: string, text: Content): TemplateResult {
  return html`<div class="card empty">${icon(picture)}<h2>${title}</h2><p>${text}</p></div>`;
}
