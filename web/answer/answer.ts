import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { Answer } from "../../client/index.ts";
import type { Setting } from "../chat/setting.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { emit } from "../ui/emit.ts";
import { type IconName, icon } from "../ui/icons.ts";
import { saveFile } from "../ui/save-file.ts";
import { type Content, notice } from "../ui/states.ts";
import { type Choice, clarification } from "./clarification.ts";
import { provenance } from "./grounds.ts";
import type { Rerun } from "./sql-editor.ts";
import "../result/result.ts";
import "./change.ts";
import "./feedback.ts";
import "./sql-editor.ts";
import "./trace.ts";

type Panel = "SQL" | "Trace";

/** One answer in any status. Emits `choose` with a `Choice`, and `settled` with its new state. */
@customElement("tabiya-answer")
export class AnswerCard extends LitElement {
  static override styles = [
    base,
    css`
      .bar {
        align-items: start;
        gap: 0;
        padding: 6px 12px;
      }
      .tools {
        justify-content: end;
        gap: 4px 2px;
        margin-left: auto;
      }
      .badges {
        padding: 5px 8px;
      }
    `,
  ];

  @property({ attribute: false }) setting!: Setting;
  @property({ attribute: false }) answer!: Answer;
  @property({ type: Boolean }) isLatest = false;
  @state() private panel: Panel | undefined;
  @state() private rerun: (Rerun & { isSent?: boolean }) | undefined;

  readonly #acting = new Action(this);

  override render(): TemplateResult {
    const tools = this.#tools().filter((tool) => tool !== nothing);
    const badges = this.rerun ? nothing : provenance(this.answer);
    const bar = html`<div class="row bar">
      <div class="row badges">${badges}</div>
      <div class="row tools">${tools}</div>
    </div>`;
    const grounds = html`<tabiya-grounds .answer=${this.answer}></tabiya-grounds>`;
    return html`<div class="card divided">
      <div class="stack padded">
        ${this.#body()}${this.rerun ? nothing : grounds}${this.#acting.failure}
      </div>
      ${tools.length > 0 || badges !== nothing ? bar : nothing}
      ${this.panel === undefined ? nothing : html`<div class="padded panel">${this.#panel()}</div>`}
    </div>`;
  }

  #body(): Content {
    const { answer, rerun } = this;
    const { change, status, message } = answer;
    if (rerun !== undefined) {
      return html`${this.#rerunNotice(rerun.sql)}<tabiya-result .result=${rerun.result}></tabiya-result>`;
    }
    if (change !== undefined) {
      const settled = ({ detail }: CustomEvent): void => emit(this, "settled", detail);
      return html`<tabiya-change .setting=${this.setting} .answer=${answer} .change=${change}
        @settled=${settled}></tabiya-change>`;
    }
    if (status === "needs_clarification") {
      const choose = (choice: Choice): void => emit(this, "choose", choice);
      return clarification(answer, this.isLatest ? choose : undefined);
    }
    const said = message ? notice(status === "failed" ? "error" : "plain", message) : nothing;
    const rows = html`<tabiya-result .result=${answer}></tabiya-result>`;
    return html`${said}${answer.rows.length > 0 ? rows : nothing}`;
  }

  #rerunNotice(sql: string): TemplateResult {
    const restore = (): void => {
      this.rerun = undefined;
    };
    const send = async (): Promise<void> => {
      await this.setting.api.answer(this.answer.id).feedback({ sql });
      this.rerun &&= { ...this.rerun, isSent: true };
    };
    const correct = this.rerun?.isSent
      ? html`<span>${this.#thanks}</span>`
      : html`<button @click=${() => this.#acting.run(send)}>Send as a correction</button>`;
    const back = html`<button @click=${restore}>Back to the answer</button>`;
    return notice(
      "plain",
      "These rows come from your own SQL.",
      html`<div class="row">${back}${correct}</div>`,
    );
  }

  #tools(): Content[] {
    const { id, sql, status, change } = this.answer;
    const { api, showsSql, showsTrace } = this.setting;
    const isRead = sql !== null && change === undefined;
    const showsItsRows = isRead && status === "answered" && this.rerun === undefined;
    const save = (): Promise<void> => saveFile(api.answer(id).export("csv"), "answer.csv");

    const download = html`<button class="quiet" title="Download all rows" aria-disabled=${this.#acting.busy}
      @click=${() => this.#acting.run(save)}>${icon("download")}CSV</button>`;
    const thumbs = html`<tabiya-feedback .answer=${api.answer(id)} thanks=${this.#thanks}></tabiya-feedback>`;
    return [
      isRead && showsSql ? this.#toggle("SQL", "code") : nothing,
      showsTrace ? this.#toggle("Trace", "steps") : nothing,
      showsItsRows ? download : nothing,
      showsItsRows ? thumbs : nothing,
    ];
  }

  get #thanks(): string {
    return this.setting.isTenant ? "Saved. Find it under Verified queries." : "Thank you.";
  }

  #toggle(panel: Panel, picture: IconName): TemplateResult {
    const toggle = async (): Promise<void> => {
      this.panel = this.panel === panel ? undefined : panel;
      await new Promise(requestAnimationFrame);
      this.renderRoot.querySelector(".panel")?.scrollIntoView({ block: "nearest" });
    };
    return html`<button class="quiet" aria-expanded=${this.panel === panel} @click=${toggle}>
      ${icon(picture)}${panel}
    </button>`;
  }

  #panel(): TemplateResult {
    if (this.panel === "Trace") {
      return html`<tabiya-trace .answer=${this.answer}></tabiya-trace>`;
    }
    const show = ({ detail }: CustomEvent<Rerun>): void => {
      this.rerun = detail;
    };
    return html`<tabiya-sql-editor .database=${this.setting.database}
      .sql=${this.rerun?.sql ?? this.answer.sql ?? ""} @rerun=${show}></tabiya-sql-editor>`;
  }
}
