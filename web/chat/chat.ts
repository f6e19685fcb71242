import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from "lit";
import { customElement, property } from "lit/decorators.js";
import { keyed } from "lit/directives/keyed.js";
import type { Answer } from "../../client/index.ts";
import type { Choice } from "../answer/clarification.ts";
import { stepList } from "../answer/steps.ts";
import { base } from "../styles/base.ts";
import { emit } from "../ui/emit.ts";
import { type Content, failure, notice, waiting } from "../ui/states.ts";
import { count } from "../ui/words.ts";
import type { Thread, ThreadEvent, Turn } from "./thread.ts";
import "../answer/answer.ts";
import "./composer.ts";

/**
 * A thread and the box to ask in. Its children show until the first question. Emits `progress`,
 * `answer` and `failure`, and `settled` when a write is approved or undone.
 */
@customElement("tabiya-chat")
export class Chat extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        display: flex;
        flex-direction: column;
        min-height: 0;
      }
      .scroll {
        flex: 1;
        position: relative;
        overflow-y: auto;
        padding: var(--gutter);
      }
      .column {
        width: 100%;
        max-width: 820px;
        margin-inline: auto;
      }
      .scroll > .column {
        gap: 32px;
      }
      .first {
        min-height: 100%;
        justify-content: center;
      }
      .foot {
        padding: 8px var(--gutter) var(--gutter);
      }
      h2 {
        white-space: pre-wrap;
      }
      .suggestions {
        display: grid;
        grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
        gap: 8px;
      }
      .suggestions button {
        width: 100%;
        height: 100%;
        justify-content: start;
        padding: 12px 14px;
        border-color: var(--line);
        font-weight: 400;
        text-align: start;
      }
      .suggestions button:hover {
        border-color: var(--accent);
        background: var(--tint);
      }
    `,
  ];

  @property({ attribute: false }) thread!: Thread;
  @property({ attribute: false }) suggestions: string[] = [];
  @property() placeholder = "Ask a question";

  override focus(): void {
    this.renderRoot.querySelector<HTMLElement>("tabiya-composer")?.focus();
  }

  override willUpdate(changed: PropertyValues<this>): void {
    if (changed.has("thread")) {
      const { thread } = this;
      thread.listener = (event) => this.thread === thread && this.#onEvent(event);
      this.#showLatest();
    }
  }

  override render(): TemplateResult {
    const { turns, isBusy } = this.thread;
    const isNew = turns.length === 0;
    const content = isNew ? this.#opening() : turns.map((turn) => this.#turn(turn));
    return html`<div class="scroll">
        <div class="column stack ${isNew ? "first" : ""}">${keyed(this.thread, content)}</div>
      </div>
      <p class="unseen" role="status">${announcement(turns.at(-1)?.answer)}</p>
      <div class="foot">
        <tabiya-composer class="column" .busy=${isBusy}
          placeholder=${isNew ? this.placeholder : "Reply, or ask a follow-up"}
          @ask=${({ detail }: CustomEvent<string>) => this.#ask(detail)}
          @stop=${() => this.thread.stop()}></tabiya-composer>
      </div>`;
  }

  #opening(): TemplateResult {
    const items = this.suggestions.map(
      (text) => html`<li><button @click=${() => this.#ask(text)}>${text}</button></li>`,
    );
    return html`<slot></slot>
      ${items.length > 0 ? html`<ul class="suggestions" aria-label="Suggested questions">${items}</ul>` : nothing}`;
  }

  #turn(turn: Turn): TemplateResult {
    return html`<article class="stack"><h2 dir="auto">${turn.shown}</h2>${this.#reply(turn)}</article>`;
  }

  #reply(turn: Turn): Content {
    const isLatest = turn === this.thread.turns.at(-1);
    if (turn.answer !== undefined) {
      const choose = ({ detail }: CustomEvent<Choice>): void =>
        this.#ask(detail.question, detail.shown);
      const settle = ({ detail }: CustomEvent<Answer>): void => {
        turn.answer = detail;
        this.requestUpdate();
        emit(this, "settled", detail);
      };
      return html`<tabiya-answer .setting=${this.thread.setting} .answer=${turn.answer}
        .isLatest=${isLatest} @choose=${choose} @settled=${settle}></tabiya-answer>`;
    }
    if (turn.error !== undefined) {
      const retry = (): void => {
        this.thread.send(turn);
        this.focus();
      };
      return isLatest ? failure(turn.error, retry) : notice("error", turn.error);
    }
    return html`<div class="card padded stack tight">${stepList(turn.steps)}${waiting("Working…")}</div>`;
  }

  #ask(question: string, shown?: string): void {
    this.thread.ask(question, shown);
    this.focus();
  }

  #onEvent(event: ThreadEvent): void {
    this.requestUpdate();
    if (event.type === "answer") {
      emit(this, "answer", event.answer);
    } else if (event.type === "error") {
      emit(this, "failure", event.error);
    } else {
      emit(this, "progress");
    }
    this.#showLatest();
  }

  /** Scrolls the thread alone, never the page around it. By the next frame its parts have their sizes. */
  #showLatest(): void {
    requestAnimationFrame(() => {
      const latest = this.renderRoot.querySelector<HTMLElement>("article:last-of-type");
      this.renderRoot.querySelector(".scroll")?.scrollTo({ top: (latest?.offsetTop ?? 0) - 24 });
    });
  }
}

function announcement(answer: Answer | undefined): string {
  if (answer === undefined) {
    return "";
  }
  const isRead = answer.status === "answered" && answer.change === undefined;
  return isRead ? `Answered with ${count(answer.rows.length, "row")}.` : "Tabiya has replied.";
}
