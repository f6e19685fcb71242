import { css, html, nothing, type TemplateResult } from "lit";
import { customElement } from "lit/decorators.js";
import type { ConversationPage } from "../../../client/index.ts";
import { Action } from "../../ui/action.ts";
import { Remote } from "../../ui/remote.ts";
import { empty } from "../../ui/states.ts";
import { moment } from "../../ui/words.ts";
import { confirmDeletion } from "../form-dialog.ts";
import { DatabasePage, page, pageStyles } from "../page.ts";
import { linkTo } from "../route.ts";

type Entry = ConversationPage["conversations"][number];

@customElement("tabiya-history-page")
export class HistoryPage extends DatabasePage {
  static override styles = [
    pageStyles,
    css`
      li.padded {
        padding-block: 12px;
      }
      li a {
        color: inherit;
        font-weight: 500;
        text-decoration: none;
      }
      li a:hover {
        color: var(--accent);
        text-decoration: underline;
      }
    `,
  ];

  readonly #history = new Remote(this, (signal) => this.database.conversations({ signal }));
  readonly #paging = new Action(this);

  override render(): TemplateResult {
    const about = "Your conversations and your users', newest first.";
    return page(
      { title: "History", about },
      this.#history.render((listed) => this.#list(listed)),
    );
  }

  #list({ conversations, next }: ConversationPage): TemplateResult {
    if (conversations.length === 0) {
      const ask = html`<a href=${linkTo(this.summary.name)}>Ask a question</a>, and it will be kept here.`;
      return empty("history", "No conversations yet", ask);
    }
    const loadOlder = async (): Promise<void> => {
      const older = await this.database.conversations({ cursor: next ?? undefined });
      this.#history.value = { ...older, conversations: [...conversations, ...older.conversations] };
    };
    const more = html`<div><button @click=${() => this.#paging.run(loadOlder)}>Show older ones</button></div>`;
    return html`<ul class="card divided">${conversations.map((entry) => this.#item(entry))}</ul>
      ${this.#paging.failure}${next === null ? nothing : more}`;
  }

  #item({ id, title, subject, createdAt }: Entry): TemplateResult {
    const remove = async (): Promise<void> => {
      await this.api.deleteConversation(id);
      await this.#history.load();
    };
    return html`<li class="row padded">
      <div class="grow">
        <a href=${linkTo(this.summary.name, "ask", id)}>${title}</a>
        <p class="small muted">${moment(createdAt)}${subject === null ? "" : ` · asked by ${subject}`}</p>
      </div>
      <button class="quiet" aria-label="Delete ${title}" @click=${() => confirmDeletion(this, title, remove)}>
        Delete
      </button>
    </li>`;
  }
}
