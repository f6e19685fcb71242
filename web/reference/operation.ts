import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import { base } from "../styles/base.ts";
import type { Content } from "../ui/states.ts";
import { curlFor } from "./curl.ts";
import { type Field, fieldList, fieldStyles, fieldsOf, prose, typeOf } from "./fields.ts";
import type { Media, Operation, Parameter } from "./openapi.ts";

/** One route: a line that opens into its example, parameters, body and replies. */
@customElement("tabiya-operation")
export class OperationCard extends LitElement {
  static override styles = [
    base,
    fieldStyles,
    css`
      .line {
        display: grid;
        grid-template-columns: 62px minmax(0, 1fr);
        gap: 0 12px;
        align-items: baseline;
        padding: 10px 16px;
        outline-offset: -2px;
      }
      .line:hover {
        background: var(--sunken);
      }
      .line::-webkit-details-marker {
        display: none;
      }
      .line > code {
        font-weight: 600;
        overflow-wrap: anywhere;
      }
      .line > .muted {
        grid-column: 2;
      }
      .badge {
        justify-content: center;
        padding-inline: 0;
        font: 600 11px / 20px var(--mono);
      }
      .GET {
        --tone: var(--blue);
      }
      .POST {
        --tone: var(--good);
      }
      .PUT,
      .PATCH {
        --tone: var(--warning);
      }
      .DELETE {
        --tone: var(--danger);
      }
      .inside {
        padding: 8px 16px 20px 90px;
      }
      pre {
        padding: 10px 12px;
        background: var(--sunken);
        border-radius: var(--radius);
      }
      .fields .name {
        color: var(--text);
      }
      @media (max-width: 720px) {
        .inside {
          padding-left: 16px;
        }
      }
    `,
  ];

  @property({ attribute: false }) operation!: Operation;
  @state() private isOpen = false;
  @state() private copyLabel = "Copy";

  async reveal(): Promise<void> {
    this.isOpen = true;
    await this.updateComplete;
    this.scrollIntoView();
    this.renderRoot.querySelector("summary")?.focus({ preventScroll: true });
  }

  override render(): TemplateResult {
    const { method, path, summary } = this.operation;
    const toggled = ({ newState }: ToggleEvent): void => {
      this.isOpen = newState === "open";
    };
    return html`<details .open=${this.isOpen} @toggle=${toggled}>
      <summary class="line">
        <span class="badge ${method}">${method}</span><code>${path}</code>
        <span class="muted">${summary}</span>
      </summary>
      ${this.isOpen ? this.#inside() : nothing}
    </details>`;
  }

  #inside(): TemplateResult {
    const { operationId, description, parameters = [], requestBody, responses } = this.operation;
    const command = curlFor(this.operation, location.origin);
    const replies = Object.entries(responses).map(([status, reply]) =>
      status === "default"
        ? html`<details class="nested"><summary>Errors</summary>${media(reply.content)}</details>`
        : section(
            `Reply ${status}`,
            html`<p>${prose(reply.description)}</p>${media(reply.content)}`,
          ),
    );
    return html`<div class="inside stack loose">
      ${description ? html`<p>${prose(description)}</p>` : nothing}
      <div class="stack tight">
        <div class="row">
          <h3 class="grow">Example</h3>
          <a class="small" href="#${operationId}">Link to this route</a>
          <button class="quiet" aria-live="polite" @click=${() => this.#copy(command)}>${this.copyLabel}</button>
        </div>
        <pre>${command}</pre>
      </div>
      ${parameters.length > 0 ? section("Parameters", fieldList(parameters.map(asField))) : nothing}
      ${requestBody ? section("Body", media(requestBody.content)) : nothing}
      ${replies}
    </div>`;
  }

  async #copy(command: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(command);
      this.copyLabel = "Copied";
    } catch {
      this.copyLabel = "Not allowed to copy";
    }
    setTimeout(() => {
      this.copyLabel = "Copy";
    }, 2_000);
  }
}

function section(title: string, content: Content): TemplateResult {
  return html`<div class="stack tight"><h3>${title}</h3>${content}</div>`;
}

function media(types: Media = {}): TemplateResult {
  const each = Object.entries(types).map(
    ([type, { schema }]) =>
      html`<p class="muted small"><code>${type}</code> · ${typeOf(schema)}</p>${fieldsOf(schema)}`,
  );
  return html`<div class="stack tight">${each}</div>`;
}

function asField({ name, schema, description, required, in: place }: Parameter): Field {
  const notes = required ? [`in ${place}`, "required"] : [`in ${place}`];
  return { name, schema: { description, ...schema }, notes };
}
