import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, state } from "lit/decorators.js";
import { keyed } from "lit/directives/keyed.js";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";

export interface Form {
  title: string;
  fields: TemplateResult;
  /** The words on its button. */
  verb: string;
  /** If this throws, the dialog stays open, with the error and all that was typed. */
  submit(field: (name: string) => string): Promise<unknown>;
}

@customElement("tabiya-dialog")
class FormDialog extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        display: contents;
      }
      dialog.card {
        width: 560px;
        max-width: calc(100vw - 28px);
        padding: 24px;
        color: inherit;
        border-color: var(--edge);
      }
      dialog::backdrop {
        background: rgb(0 0 0 / 45%);
      }
      .buttons {
        justify-content: end;
        margin-top: 8px;
      }
    `,
  ];

  @state() private form: Form | undefined;

  readonly #submitting = new Action(this);

  async open(form: Form): Promise<void> {
    this.form = form;
    this.#submitting.clear();
    await this.updateComplete;
    this.renderRoot.querySelector("dialog")?.showModal();
  }

  override render(): unknown {
    const { form } = this;
    if (form === undefined) {
      return nothing;
    }
    const close = (): void => this.renderRoot.querySelector("dialog")?.close();
    const submit = this.#submitting.submit((field) => form.submit(field).then(close));
    return keyed(
      form,
      html`<dialog class="card" aria-labelledby="title">
        <form class="stack" @submit=${submit}>
          <h2 id="title">${form.title}</h2>
          ${form.fields}${this.#submitting.failure}
          <div class="row buttons">
            <button type="button" @click=${close}>Cancel</button>
            <button class="primary" aria-disabled=${this.#submitting.busy}>${form.verb}</button>
          </div>
        </form>
      </dialog>`,
    );
  }
}

/** Opens a form in a modal dialog, within a component so that it has that component's theme. */
export function openForm({ renderRoot }: LitElement, form: Form): void {
  const dialog = renderRoot.querySelector<FormDialog>("tabiya-dialog");
  (dialog ?? renderRoot.appendChild(new FormDialog())).open(form);
}

export function confirmDeletion(
  host: LitElement,
  what: string,
  submit: () => Promise<unknown>,
): void {
  const fields = html`<p class="muted">This cannot be undone.</p>`;
  openForm(host, { title: `Delete “${what}”?`, fields, verb: "Delete", submit });
}

interface Field {
  name: string;
  value?: string;
  hint?: string;
  optional?: boolean;
  /** Makes it a text area. */
  rows?: number;
  isCode?: boolean;
}

export function field(label: string, options: Field): TemplateResult {
  const { name, value = "", hint, optional, rows, isCode } = options;
  const control =
    rows === undefined
      ? html`<input name=${name} autocomplete="off" ?required=${!optional} .value=${value} />`
      : html`<textarea name=${name} rows=${rows} class=${isCode ? "code" : ""} spellcheck=${!isCode}
          ?required=${!optional} .value=${value}></textarea>`;
  return html`<label class="field">${label}${control}${hint ? html`<small>${hint}</small>` : nothing}</label>`;
}
