import { css, html, nothing, type TemplateResult } from "lit";
import { customElement, state } from "lit/decorators.js";
import { keyed } from "lit/directives/keyed.js";
import { type Policy, Tabiya } from "../../client/index.ts";
import { base } from "../styles/base.ts";
import { Action } from "../ui/action.ts";
import { emit } from "../ui/emit.ts";
import { Remote } from "../ui/remote.ts";
import { claimsOf, readClaim } from "./claims.ts";
import { field } from "./form-dialog.ts";
import { DatabasePage } from "./page.ts";
import { policyOf } from "./policy-of.ts";
import { linkTo } from "./route.ts";

/** A client that holds a real end user's token, so that the server decides what it sees. */
export interface Viewer {
  api: Tabiya;
  label: string;
}

/** Picks a role of the policy, and its claims. Emits `viewer`. */
@customElement("tabiya-view-as")
export class ViewAs extends DatabasePage {
  static override styles = [
    base,
    css`
      form.row {
        align-items: end;
      }
      label {
        flex: 1 1 140px;
      }
    `,
  ];

  @state() private chosen: string | undefined;

  readonly #policy = new Remote(this, (signal) => policyOf(this.database, signal));
  readonly #minting = new Action(this);

  override render(): TemplateResult {
    return html`<div class="card padded stack">
      ${this.#policy.render((policy) => this.#form(policy))}${this.#minting.failure}
    </div>`;
  }

  #form({ roles }: Policy): TemplateResult {
    const role = this.chosen ?? Object.keys(roles)[0] ?? "";
    if (roles[role] === undefined) {
      return html`<p>
        There are no roles yet. <a href=${linkTo(this.summary.name, "settings")}>Write a policy</a>
        to see what each kind of user would see.
      </p>`;
    }
    const names = claimsOf(roles[role]);
    const choose = (event: Event): void => {
      this.chosen = (event.target as HTMLSelectElement).value;
    };
    const view = this.#minting.submit((typed) =>
      this.#view(
        role,
        names.map((name) => [name, typed(name)]),
      ),
    );
    const options = Object.keys(roles).map((name) => html`<option value=${name}>${name}</option>`);
    const hint = html`<p class="small muted">Write a list as [1, 2], and text made of digits as "007".</p>`;
    return html`<form class="row" @submit=${view}>
        <label class="field">Role
          <select @change=${choose}>${options}</select>
        </label>
        ${keyed(
          role,
          names.map((name) => field(`Claim :${name}`, { name })),
        )}
        <button class="primary" aria-disabled=${this.#minting.busy}>View</button>
      </form>
      ${names.length > 0 ? hint : nothing}`;
  }

  async #view(role: string, typed: [string, string][]): Promise<void> {
    const { api, summary } = this;
    const claims = Object.fromEntries(typed.map(([name, text]) => [name, readClaim(text)]));
    const request = { database: summary.name, role, claims, subject: "tabiya-console" };
    const token = async (): Promise<string> => (await api.createToken(request)).token;

    // A bad claim is better told of here than at the first question.
    await token();
    const label = [role, ...typed.map(([name, text]) => `${name} = ${text}`)].join(", ");
    emit(this, "viewer", {
      api: new Tabiya({ url: location.origin, token }),
      label,
    } satisfies Viewer);
  }
}
