import { css } from "lit";

export const text = css`
  :host {
    display: block;
    min-width: 0;
  }
  *,
  ::before,
  ::after {
    box-sizing: border-box;
  }
  [hidden],
  :host([hidden]) {
    /* biome-ignore lint/complexity/noImportantStyles: It must win over any display that a component sets. */
    display: none !important;
  }
  h1,
  h2,
  h3,
  p,
  ul,
  ol,
  dl,
  dd,
  pre {
    margin: 0;
    padding: 0;
  }
  h1,
  h2,
  h3,
  p,
  li,
  dd {
    overflow-wrap: anywhere;
  }
  ul,
  ol {
    list-style: none;
  }
  h1 {
    font-size: var(--title);
    font-weight: 650;
    letter-spacing: -0.02em;
    line-height: 1.25;
  }
  h2 {
    font-size: var(--large);
    font-weight: 600;
    letter-spacing: -0.01em;
  }
  h3 {
    font-size: var(--body);
    font-weight: 600;
  }
  a {
    color: var(--accent);
  }
  code,
  pre {
    font: var(--small) / 1.65 var(--mono);
  }
  pre {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .muted {
    color: var(--muted);
  }
  .small {
    font-size: var(--small);
  }
  .icon {
    width: 16px;
    height: 16px;
    flex: none;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.8;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .unseen {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
  :focus-visible {
    outline: 2px solid var(--accent);
    outline-offset: 2px;
  }
  [tabindex="-1"]:focus {
    outline: none;
  }
`;
