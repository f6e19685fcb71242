import { html, nothing, type TemplateResult } from "lit";
import { customElement } from "lit/decorators.js";
import type { DatabaseSettings, Policy } from "../../../client/index.ts";
import { Action } from "../../ui/action.ts";
import { emit } from "../../ui/emit.ts";
import { icon } from "../../ui/icons.ts";
import { Remote } from "../../ui/remote.ts";
import { saveFile } from "../../ui/save-file.ts";
import { confirmDeletion, field } from "../form-dialog.ts";
import { DatabasePage, page } from "../page.ts";
import { policyOf } from "../policy-of.ts";

const POLICY_EXAMPLE = `{"roles": {"customer": {"tables": {"orders": {"where": "customer_id = :customer", "hide": ["cost"]}}}}}`;

@customElement("tabiya-settings-page")
export class SettingsPage extends DatabasePage {
  readonly #policy = new Remote(this, (signal) => policyOf(this.database, signal));
  readonly #configuring = new Action(this);
  readonly #settingPolicy = new Action(this);
  readonly #exporting = new Action(this);
  #saved: Action | undefined;

  override render(): TemplateResult {
    return page(
      { title: "Settings", about: "How this database answers, and to whom." },
      html`${this.#behaviour()}${this.#policy.render((policy) => this.#roles(policy))}${this.#data()}`,
    );
  }

  #behaviour(): TemplateResult {
    const { writes, privateValues, timezone } = this.summary;
    const save = async (typed: (name: string) => string): Promise<void> => {
      const chosen: Partial<DatabaseSettings> = {
        writes: typed("writes") ? "approve" : "off",
        privateValues: typed("privateValues") !== "",
        timezone: typed("timezone"),
      };
      // Only what was edited, so that a change made elsewhere meanwhile is not put back.
      const shown: Record<string, unknown> = { writes, privateValues, timezone };
      const edited = Object.entries(chosen).filter(([name, value]) => value !== shown[name]);
      await this.database.configure(Object.fromEntries(edited));
      emit(this, "database-changed");
    };
    const fields = html`<h2>Questions</h2>
      <label class="check">
        <input type="checkbox" name="writes" .checked=${writes === "approve"} />
        <span>Allow changes<small>A question may propose a write. Nothing changes until it is approved.</small></span>
      </label>
      <label class="check">
        <input type="checkbox" name="privateValues" .checked=${privateValues} />
        <span>Keep values private<small>The model sees the schema, and no stored value.</small></span>
      </label>
      ${field("Time zone", { name: "timezone", value: timezone, hint: "Decides what “today” is, as in Europe/Oslo." })}`;
    return this.#form(this.#configuring, fields, "Save settings", save);
  }

  #roles(policy: Policy): TemplateResult {
    const value = JSON.stringify(policy, null, 2);
    const rows = Math.min(Math.max(value.split("\n").length, 5), 18);
    const fields = html`<h2>Roles</h2>
      <p class="muted">Your own users see only the tables, rows and columns that their role lists.</p>
      ${field("Policy", { name: "policy", value, rows, isCode: true, hint: `As in ${POLICY_EXAMPLE}` })}`;
    return this.#form(this.#settingPolicy, fields, "Save the policy", (typed) =>
      this.database.setPolicy(JSON.parse(typed("policy"))),
    );
  }

  #form(
    action: Action,
    fields: TemplateResult,
    verb: string,
    save: (typed: (name: string) => string) => Promise<unknown>,
  ): TemplateResult {
    const setSaved = (saved?: Action): void => {
      this.#saved = saved;
      this.requestUpdate();
    };
    const submit = action.submit((typed) => save(typed).then(() => setSaved(action)));
    return html`<form class="card padded stack" @submit=${submit} @input=${() => setSaved()}>
      ${fields}${action.failure}
      <div class="row">
        <button class="primary" aria-disabled=${action.busy}>${verb}</button>
        <span class="muted" role="status">${this.#saved === action ? "Saved." : nothing}</span>
      </div>
    </form>`;
  }

  #data(): TemplateResult {
    const { name, source } = this.summary;
    const save = (): Promise<void> => saveFile(this.database.export(), `${name}.sqlite`);
    const remove = async (): Promise<void> => {
      await this.database.delete();
      emit(this, "databases-changed", "#/", { composed: true });
    };
    const download = html`<button aria-disabled=${this.#exporting.busy} @click=${() => this.#exporting.run(save)}>
      ${icon("download")}Download as SQLite
    </button>`;
    const isHosted = source === "hosted";
    const loss = isHosted ? "Its data goes too." : "The live database itself is not touched.";
    return html`<section class="card padded stack">
      <h2>Data</h2>
      <p class="muted">Deleting it deletes its conversations, knowledge and verified queries. ${loss}</p>
      ${this.#exporting.failure}
      <div class="row">
        ${isHosted ? download : nothing}
        <button class="danger" @click=${() => confirmDeletion(this, name, remove)}>Delete the database</button>
      </div>
    </section>`;
  }
}
