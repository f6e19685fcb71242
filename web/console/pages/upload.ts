import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { Tabiya } from "../../../client/index.ts";
import { Action } from "../../ui/action.ts";
import { emit } from "../../ui/emit.ts";
import { icon } from "../../ui/icons.ts";
import { notice, waiting } from "../../ui/states.ts";
import { field } from "../form-dialog.ts";
import { page, pageStyles } from "../page.ts";
import { linkTo } from "../route.ts";

/** Makes a database of dropped or chosen files. Emits `databases-changed` with where to go. */
@customElement("tabiya-upload")
export class UploadPage extends LitElement {
  static override styles = [
    pageStyles,
    css`
      :host {
        min-height: 100%;
      }
      .drop {
        position: relative;
        border: 1.5px dashed var(--edge);
        cursor: pointer;
      }
      .drop:hover,
      .drop.over {
        border-color: var(--accent);
        background: var(--tint);
      }
      .drop:focus-within {
        outline: 2px solid var(--accent);
        outline-offset: 2px;
      }
      .drop strong {
        font-size: var(--large);
        font-weight: 600;
        overflow-wrap: anywhere;
      }
    `,
  ];

  @property({ attribute: false }) api!: Tabiya;
  @property({ attribute: false }) names: string[] = [];
  @state() private files: File[] = [];
  @state() private name = "";
  @state() private isOver = false;

  readonly #uploading = new Action(this);

  constructor() {
    super();
    // A file that missed the box would be opened by the browser, so the whole page takes it.
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      this.addEventListener(type, (event) => {
        event.preventDefault();
        this.isOver = type === "dragover";
        this.#choose(type === "drop" ? event.dataTransfer?.files : undefined);
      });
    }
  }

  override render(): TemplateResult {
    const title = this.names.length === 0 ? "Add your first database" : "Add a database";
    const about = "Upload files and ask about them at once. Several files make one database.";
    const chosen = this.files.map(({ name }) => name).join(", ");
    return page(
      { title, about },
      html`<label class="card empty drop ${this.isOver ? "over" : ""}">
          ${icon("upload")}
          <strong>${chosen || "Drop files here, or choose them"}</strong>
          <span class="muted">CSV, Excel, JSON, SQLite or a SQL script</span>
          <input class="unseen" type="file" multiple
            @change=${(event: Event) => this.#choose((event.target as HTMLInputElement).files)} />
        </label>
        ${this.files.length > 0 ? this.#form() : nothing}
        <p class="small muted">
          For a live D1 or PostgreSQL database, the admin runs <code>tabiya connect</code>.
        </p>`,
    );
  }

  #form(): TemplateResult {
    const upload = this.#uploading.submit(async (typed) => {
      const name = typed("name");
      const reading = Object.fromEntries(new URLSearchParams(typed("reading")));
      await this.api.database(name).upload(this.files, { reading });
      emit(this, "databases-changed", linkTo(name));
    });
    const rename = (event: Event): void => {
      this.name = (event.target as HTMLInputElement).value;
    };
    const replaces = this.names.includes(this.name);
    const hint = "Only if an error or a warning asks for one, as in dates=dmy&decimal=comma.";
    return html`<form class="card padded stack" @submit=${upload}>
      <label class="field">Name
        <input name="name" required pattern="[\\w\\-]{1,64}" .value=${this.name} @input=${rename} />
        <small>Letters, digits, - and _.</small>
      </label>
      ${field("Options for reading", { name: "reading", optional: true, hint })}
      ${replaces ? notice("warning", `This replaces all the data of ${this.name}.`) : nothing}
      ${this.#uploading.failure}
      <div class="row">
        <button class="primary" aria-disabled=${this.#uploading.busy}>${replaces ? "Replace" : "Upload"}</button>
        ${this.#uploading.busy ? waiting("Uploading and reading…") : nothing}
      </div>
    </form>`;
  }

  async #choose(files: FileList | null | undefined): Promise<void> {
    const [first] = files ?? [];
    if (first === undefined || this.#uploading.busy) {
      return;
    }
    this.files = [...(files ?? [])];
    this.name = unusedName(first.name, this.names);
    this.#uploading.clear();
    await this.updateComplete;
    this.renderRoot.querySelector<HTMLElement>("[name=name]")?.focus();
  }
}

/** Replacing a database takes typing its name. */
function unusedName(filename: string, taken: string[]): string {
  const words = filename.replace(/\.\w+$/, "").match(/\w+/g) ?? ["data"];
  const stem = words.join("-").toLowerCase().slice(0, 56);
  let name = stem;
  for (let copy = 2; taken.includes(name); copy++) {
    name = `${stem}-${copy}`;
  }
  return name;
}
