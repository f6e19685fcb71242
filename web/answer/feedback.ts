import { css, html, LitElement, nothing, type TemplateResult } from "lit";
import { customElement, property, state } from "lit/decorators.js";
import type { AnswerClient, Feedback } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { icon } from "../ui/icons.ts";
import type { Content } from "../ui/states.ts";

/** Thumbs, and after a thumbs-down a place to say why. It lays itself out in its parent's row. */
@customElement("tabiya-feedback")
export class FeedbackButtons extends LitElement {
  static override styles = [
    base,
    css`
      :host {
        display: contents;
      }
      .below {
        flex-basis: 100%;
        padding: 4px 8px;
      }
    `,
  ];

  @property({ attribute: false }) answer!: AnswerClient;
  /** What a thumbs-up leads to. */
  @property() thanks = "Thank you.";
  @state() private rating: Feedback["rating"] | undefined;
  @state() private isExplained = false;

  readonly #sending = new Action(this);

  override render(): TemplateResult {
    const below = this.#below();
    return html`${this.#thumb("up", "Right answer")}${this.#thumb("down", "Wrong answer")}
      ${below === nothing ? nothing : html`<div class="below">${below}</div>`}`;
  }

  #thumb(rating: Feedback["rating"], label: string): TemplateResult {
    const rate = async (): Promise<void> => {
      await this.answer.feedback({ rating });
      this.rating = rating;
    };
    return html`<button class="quiet" aria-label=${label} title=${label}
      aria-pressed=${this.rating === rating} @click=${() => this.#sending.run(rate)}>${icon(rating)}</button>`;
  }

  #below(): Content {
    if (this.rating === undefined) {
      return this.#sending.failure;
    }
    if (this.rating === "up" || this.isExplained) {
      const thanks = this.rating === "up" ? this.thanks : "Thank you.";
      return html`<p class="small muted" role="status">${thanks}</p>${this.#sending.failure}`;
    }
    const explain = this.#sending.submit(async (field) => {
      await this.answer.feedback({ rating: "down", comment: field("comment") });
      this.isExplained = true;
    });
    return html`<form class="row" @submit=${explain}>
        <input class="grow" name="comment" aria-label="What was wrong?" placeholder="What was wrong?"
          maxlength="2000" required />
        <button>Send</button>
      </form>${this.#sending.failure}`;
  }
}
