import { html, nothing, type TemplateResult } from "lit";
import { customElement } from "lit/decorators.js";
import type { KnowledgeEntry } from "../../../client/index.ts";
import { KNOWLEDGE_KINDS } from "../../../core/knowledge.ts";
import { Action } from "../../ui/action.ts";
import { icon } from "../../ui/icons.ts";
import { Remote } from "../../ui/remote.ts";
import { saveFile } from "../../ui/save-file.ts";
import { empty } from "../../ui/states.ts";
import { confirmDeletion, field, openForm } from "../form-dialog.ts";
import { DatabasePage, page } from "../page.ts";
import "../../answer/sql.ts";

@customElement("tabiya-knowledge-page")
export class KnowledgePage extends DatabasePage {
  readonly #entries = new Remote(this, (signal) => this.database.knowledge.list({ signal }));
  readonly #exporting = new Action(this);

  override render(): TemplateResult {
    const about = "Terms, formulas and rules that your business knows and the schema does not say.";
    const save = (): Promise<void> => saveFile(this.database.knowledge.export(), "knowledge.yaml");
    const actions = html`<button @click=${() => this.#exporting.run(save)}>${icon("download")}YAML</button>
      <button class="primary" @click=${() => this.#edit()}>${icon("plus")}Add an entry</button>`;
    return page(
      { title: "Knowledge", about, actions },
      html`${this.#exporting.failure}${this.#entries.render((entries) => this.#list(entries))}`,
    );
  }

  #list(entries: KnowledgeEntry[]): TemplateResult {
    const invitation =
      "Say once what “revenue” or “key account” means, and every question can use it.";
    return entries.length === 0
      ? empty("book", "Nothing is defined yet", invitation)
      : html`<ul class="card divided">${entries.map((entry) => this.#item(entry))}</ul>`;
  }

  #item(entry: KnowledgeEntry): TemplateResult {
    const { name, kind, definition, synonyms, sql } = entry;
    const remove = async (): Promise<void> => {
      await this.database.knowledge.delete(name);
      await this.#entries.load();
    };
    return html`<li class="padded stack tight">
      <div class="row">
        <div class="row grow"><h2>${name}</h2><span class="badge plain">${kind}</span></div>
        <button class="quiet" aria-label="Edit ${name}" @click=${() => this.#edit(entry)}>Edit</button>
        <button class="quiet" aria-label="Delete ${name}"
          @click=${() => confirmDeletion(this, name, remove)}>Delete</button>
      </div>
      <p>${definition}</p>
      ${synonyms?.length ? html`<p class="small muted">Also called ${synonyms.join(", ")}</p>` : nothing}
      ${sql ? html`<tabiya-sql .sql=${sql}></tabiya-sql>` : nothing}
    </li>`;
  }

  #edit(entry?: KnowledgeEntry): void {
    const kinds = KNOWLEDGE_KINDS.map(
      (kind) => html`<option ?selected=${kind === entry?.kind}>${kind}</option>`,
    );
    const synonyms = field("Synonyms", {
      name: "synonyms",
      value: entry?.synonyms?.join("\n"),
      rows: 2,
      optional: true,
      hint: "Optional. One on each line.",
    });
    const sql = field("SQL", {
      name: "sql",
      value: entry?.sql,
      rows: 2,
      isCode: true,
      optional: true,
      hint: "Optional. A query, or an expression over columns.",
    });
    openForm(this, {
      title: entry ? `Edit “${entry.name}”` : "Add an entry",
      verb: "Save",
      fields: html`${entry ? nothing : field("Name", { name: "name" })}
        <label class="field">Kind<select name="kind">${kinds}</select></label>
        ${field("Definition", { name: "definition", value: entry?.definition, rows: 3 })}
        ${synonyms}${sql}`,
      submit: (typed) => this.#save(typed, entry),
    });
  }

  async #save(typed: (name: string) => string, entry?: KnowledgeEntry): Promise<void> {
    const name = entry?.name ?? typed("name");
    const isTaken = this.#entries.value?.some(
      (held) => held.name.toLowerCase() === name.toLowerCase(),
    );
    if (entry === undefined && isTaken) {
      throw new Error(`“${name}” is defined already. Edit that entry instead.`);
    }
    // Fields that the form lacks are kept. One of them decides who may see the entry.
    await this.database.knowledge.set({
      ...entry,
      name,
      kind: typed("kind") as KnowledgeEntry["kind"],
      definition: typed("definition"),
      synonyms: typed("synonyms")
        .split(/\s*\n\s*/)
        .filter(Boolean),
      sql: typed("sql") || undefined,
    });
    await this.#entries.load();
  }
}
