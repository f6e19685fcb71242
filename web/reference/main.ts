import { css, html, LitElement, type TemplateResult } from "lit";
import { customElement, state } from "lit/decorators.js";
import { repeat } from "lit/directives/repeat.js";
import { storedTheme } from "../console/appearance.ts";
import { brand, brandStyles } from "../console/brand.ts";
import { page, pageStyles } from "../console/page.ts";
import { theme } from "../styles/theme.ts";
import { Remote } from "../ui/remote.ts";
import { empty } from "../ui/states.ts";
import { type Group, groupsOf } from "./groups.ts";
import { readReference } from "./openapi.ts";
import { OperationCard } from "./operation.ts";

const HEADING = {
  title: "API reference",
  about:
    "Send an API key or an end user's token as a bearer token, or the admin token where a route " +
    "says (admin). An error is a problem document with a stable code.",
};

/** The OpenAPI document as a page. The address's fragment names a group or an operation. */
@customElement("tabiya-reference")
export class ReferencePage extends LitElement {
  static override styles = [
    pageStyles,
    brandStyles,
    theme,
    css`
      .theme {
        --gutter: 24px;
        position: fixed;
        inset: 0;
        background: var(--page);
        display: grid;
        grid-template: minmax(0, 1fr) / 236px minmax(0, 1fr);
      }
      header {
        padding: 20px 12px;
        overflow-y: auto;
        background: var(--surface);
        border-right: 1px solid var(--line);
      }
      header .brand {
        padding: 0 8px 8px;
      }
      header a {
        display: flex;
        justify-content: space-between;
        padding: 7px 10px;
        border-radius: var(--radius);
        color: var(--muted);
        font-weight: 500;
        text-decoration: none;
      }
      header a:hover {
        background: var(--sunken);
        color: var(--text);
      }
      .elsewhere {
        margin-top: auto;
      }
      main {
        overflow-y: auto;
        scroll-padding: 56px;
      }
      @media (max-width: 720px) {
        .theme {
          --gutter: 14px;
          grid-template: auto minmax(0, 1fr) / minmax(0, 1fr);
        }
        header {
          padding: 12px 14px 4px;
          border-right: 0;
          border-bottom: 1px solid var(--line);
        }
        header.stack {
          gap: 4px;
        }
        nav {
          display: none;
        }
        .elsewhere {
          display: flex;
        }
      }
    `,
  ];

  @state() private search = "";

  readonly #reference = new Remote(this, async (signal) => {
    const response = await fetch("/openapi.json", { signal });
    if (!response.ok) {
      throw new Error(`/openapi.json answered ${response.status}.`);
    }
    return readReference(await response.text());
  });

  #hasArrived = false;

  constructor() {
    super();
    addEventListener("hashchange", () => this.#followLink());
  }

  override render(): TemplateResult {
    const groups = groupsOf(this.#reference.value?.operations ?? [], this.search);
    const typed = ({ target }: Event): void => {
      this.search = (target as HTMLInputElement).value;
    };
    return html`<div class="theme" data-theme=${storedTheme()}>
      <header class="stack">
        ${brand}
        <input type="search" aria-label="Search the routes" placeholder="Search the routes"
          .value=${this.search} @input=${typed} />
        <nav aria-label="Groups of routes">${groups.map((group) => this.#linkTo(group))}</nav>
        <div class="elsewhere"><a href="/">Console</a><a href="/openapi.json">openapi.json</a></div>
      </header>
      <main>${page(
        HEADING,
        this.#reference.render(({ version }) => listing(groups, version)),
      )}</main>
    </div>`;
  }

  override updated(): void {
    if (!this.#hasArrived && this.#reference.value !== undefined) {
      this.#hasArrived = true;
      this.#followLink();
    }
  }

  #linkTo(group: Group): TemplateResult {
    const href = `#${idOf(group)}`;
    // A link to where the address already points fires no hashchange.
    return html`<a href=${href} @click=${() => location.hash === href && this.#followLink()}>
      ${group.title}<span class="small">${group.operations.length}</span>
    </a>`;
  }

  /** A browser does not look for a fragment inside a shadow root. */
  #followLink(): void {
    const target = this.shadowRoot?.getElementById(location.hash.slice(1));
    if (target instanceof OperationCard) {
      target.reveal();
    } else {
      target?.scrollIntoView();
      target?.focus({ preventScroll: true });
    }
  }
}

function listing(groups: Group[], version: string): TemplateResult {
  const count = groups.flatMap(({ operations }) => operations).length;
  const sections = repeat(groups, idOf, groupSection);
  return html`<p class="muted small" role="status">Version ${version} · ${count} ${count === 1 ? "route" : "routes"}</p>
    ${count > 0 ? sections : empty("code", "No route matches", "Try a word of a path, a summary or a field's name.")}`;
}

function groupSection(group: Group): TemplateResult {
  const cards = repeat(
    group.operations,
    ({ operationId }) => operationId,
    (each) => html`<tabiya-operation id=${each.operationId} .operation=${each}></tabiya-operation>`,
  );
  return html`<section class="stack" id=${idOf(group)} tabindex="-1">
    <h2>${group.title}</h2>
    <div class="card divided">${cards}</div>
  </section>`;
}

function idOf({ title }: Group): string {
  return title.toLowerCase().replaceAll(" ", "-");
}
