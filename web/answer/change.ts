import { html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import type { Answer, Change, Result } from "../../client/index.ts";
import type { Setting } from "../chat/setting.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { emit } from "../ui/emit.ts";
import { type Content, notice } from "../ui/states.ts";
import { count, moment } from "../ui/words.ts";
import "../result/table.ts";
import "./sql.ts";

const VERBS = { insert: "Add", update: "Update", delete: "Delete" };
const PLACES = { insert: "to", update: "in", delete: "from" };

/** A write's preview, with Approve and then Undo. Emits `settled` with the answer as it then stands. */
@customElement("tabiya-change")
export class ChangeView extends LitElement {
  static override styles = base;

  @property({ attribute: false }) setting!: Setting;
  @property({ attribute: false }) answer!: Answer;
  @property({ attribute: false }) change!: Change;

  readonly #settling = new Action(this);

  override render(): TemplateResult {
    const { indirectRows, before, after } = this.change;
    const further = `Triggers and foreign keys change ${count(indirectRows ?? 0, "more row")}.`;
    return html`<div class="stack">
      <h3>${titleOf(this.change)}</h3>
      ${this.setting.showsSql ? html`<tabiya-sql .sql=${this.answer.sql ?? ""}></tabiya-sql>` : nothing}
      ${this.#sample("Before", before)}${this.#sample("After", after)}
      ${indirectRows ? notice("warning", further) : nothing}
      ${this.#settling.failure}
      <div class="outcome" tabindex="-1">${this.#outcome()}</div>
    </div>`;
  }

  #sample(title: string, result: Result): Content {
    const { length } = result.rows;
    if (length === 0) {
      return nothing;
    }
    const isPart = result.truncated || length < this.change.affectedRows;
    return html`<div class="stack tight">
      <p class="small muted">${title}${isPart ? `: a sample of ${count(length, "row")}` : ""}</p>
      <tabiya-table label=${title} .result=${result} .marked=${changedColumns(this.change)}></tabiya-table>
    </div>`;
  }

  #outcome(): TemplateResult {
    const { state, expiresAt } = this.change;
    const { busy } = this.#settling;
    if (state === "pending") {
      return html`<div class="row">
        <button class="primary" aria-disabled=${busy} @click=${() => this.#settle("approve")}>Approve</button>
        <span class="small muted">Nothing has changed yet. This expires on ${moment(expiresAt)}.</span>
      </div>`;
    }
    const undo = html`<button aria-disabled=${busy} @click=${() => this.#settle("undo")}>Undo</button>`;
    const isApplied = state === "applied";
    const action = isApplied && this.setting.canUndo ? undo : nothing;
    return notice(isApplied ? "good" : "plain", this.answer.message ?? "", action);
  }

  #settle(how: "approve" | "undo"): void {
    this.#settling.run(async () => {
      emit(this, "settled", await this.setting.api.answer(this.answer.id)[how]());
      this.renderRoot.querySelector<HTMLElement>(".outcome")?.focus();
    });
  }
}

/** The samples' rows need not be in the same order, so whole columns are compared. */
function changedColumns({ kind, before, after }: Change): number[] {
  const valuesIn = ({ rows }: Result, column: number): string =>
    rows
      .map((row) => JSON.stringify(row[column]))
      .sort()
      .join();
  const columns = kind === "update" ? [...before.columns.keys()] : [];
  return columns.filter((column) => valuesIn(before, column) !== valuesIn(after, column));
}

function titleOf({ kind, table, affectedRows }: Change): string {
  const rows = count(affectedRows, "row");
  return kind === "schema"
    ? `Change the structure of ${table}, which affects ${rows}`
    : `${VERBS[kind]} ${rows} ${PLACES[kind]} ${table}`;
}
