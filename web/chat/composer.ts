import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, property, query } from "lit/decorators.js";
import { base } from "../styles/base.ts";
import { emit } from "../ui/emit.ts";
import { icon } from "../ui/icons.ts";

/** Where a question is typed. Emits `ask` with its text, and `stop`. */
@customElement("tabiya-composer")
export class Composer extends LitElement {
  static override styles = [
    base,
    css`
      form.card {
        display: flex;
        align-items: end;
        gap: 8px;
        padding: 8px;
        border-color: var(--edge);
      }
      form:has(textarea:focus) {
        outline: 2px solid var(--accent);
        outline-offset: -1px;
      }
      textarea,
      textarea:focus-visible {
        max-height: 200px;
        border: 0;
        outline: none;
        resize: none;
        field-sizing: content;
      }
      [type="button"] .icon {
        fill: currentColor;
      }
      button {
        flex: none;
        width: 34px;
        padding: 0;
      }
    `,
  ];

  @property() placeholder = "";
  @property({ type: Boolean }) busy = false;
  @query("textarea") private field!: HTMLTextAreaElement;

  override focus(): void {
    this.field?.focus({ preventScroll: true });
  }

  override render(): TemplateResult {
    const action = this.busy
      ? html`<button type="button" aria-label="Stop" @click=${() => emit(this, "stop")}>${icon("stop")}</button>`
      : html`<button class="primary" aria-label="Ask">${icon("send")}</button>`;
    return html`<form class="card" @submit=${this.#submit}>
      <textarea rows="1" maxlength="4000" dir="auto" enterkeyhint="send" aria-label="Your question"
        placeholder=${this.placeholder} @keydown=${this.#onKey}></textarea>
      ${action}
    </form>`;
  }

  #onKey(event: KeyboardEvent): void {
    // Enter also picks a word while composing, as in Japanese. Safari tells so only by the code 229.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) {
      this.#submit(event);
    }
  }

  #submit(event: Event): void {
    event.preventDefault();
    const question = this.field.value.trim();
    if (question !== "" && !this.busy) {
      this.field.value = "";
      emit(this, "ask", question);
    }
  }
}
