import { css, html } from "lit";

export const brand = html`<span class="brand"><img src="/assets/logo.svg" alt="" width="26" height="26" />Tabiya</span>`;

export const brandStyles = css`
  .brand {
    display: inline-flex;
    align-items: center;
    gap: 9px;
    font-size: var(--large);
    font-weight: 650;
    letter-spacing: -0.02em;
  }
`;
