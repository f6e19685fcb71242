import { css } from "lit";

const text = css`
  :host { display: block; min-width: 0; }
  *, ::before, ::after { box-sizing: border-box; }
  [hidden], :host([hidden]) { display: none !important; }
  h1, h2, h3, p, ul, ol, dl, dd, pre { margin: 0; padding: 0; }
  h1, h2, h3, p, li, dd { overflow-wrap: anywhere; }
  ul, ol { list-style: none; }
  h1 { font-size: var(--title); font-weight: 650; letter-spacing: -0.02em; line-height: 1.25; }
  h2 { font-size: var(--large); font-weight: 600; letter-spacing: -0.01em; }
  h3 { font-size: var(--body); font-weight: 600; }
  a { color: var(--accent); }
  code, pre { font: var(--small) / 1.65 var(--mono); }
  pre { white-space: pre-wrap; overflow-wrap: anywhere; }
  .muted { color: var(--muted); }
  .small { font-size: var(--small); }
  .icon {
    width: 16px; height: 16px; flex: none;
    fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round;
  }
  .unseen {
    position: absolute; width: 1px; height: 1px;
    overflow: hidden; clip-path: inset(50%); white-space: nowrap;
  }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
  [tabindex="-1"]:focus { outline: none; }
`;

const layout = css`
  .stack { display: flex; flex-direction: column; gap: 12px; min-width: 0; }
  .stack.tight { gap: 4px; }
  .stack.loose { gap: 24px; }
  .row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
  .grow { flex: 1; min-width: 0; }
  .card {
    background: var(--surface); border: 1px solid var(--line);
    border-radius: calc(var(--radius) * 1.5); box-shadow: var(--shadow);
  }
  .padded { padding: 16px 20px; }
  .divided > * + * { border-top: 1px solid var(--line); }
  @media (max-width: 720px) { .padded { padding: 14px; } }
`;

const controls = css`
  button, input, select, textarea { font: inherit; color: inherit; }
  button, .button {
    display: inline-flex; align-items: center; justify-content: center; gap: 6px;
    min-height: 34px; padding: 5px 12px;
    background: var(--surface); border: 1px solid var(--edge); border-radius: var(--radius);
    color: var(--text); font-weight: 500; text-decoration: none; cursor: pointer;
  }
  :is(button, .button):hover { background: var(--sunken); }
  :is(button, .button).primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent); }
  :is(button, .button).primary:hover { filter: brightness(1.1); }
  button.quiet {
    min-height: 30px; padding: 4px 8px; background: none; border-color: transparent;
    color: var(--muted); font-size: var(--small);
  }
  button.quiet:hover { background: var(--sunken); color: var(--text); }
  button.quiet:is([aria-expanded="true"], [aria-pressed="true"]) { background: var(--tint); color: var(--accent); }
  button.danger { color: var(--danger); }
  button:is(:disabled, [aria-disabled="true"]) { opacity: 0.55; cursor: default; }
  input, select, textarea {
    width: 100%; min-height: 34px; padding: 6px 10px;
    background: var(--surface); border: 1px solid var(--edge); border-radius: var(--radius);
  }
  :is(input, select, textarea):focus-visible { outline-offset: -1px; }
  input[type="checkbox"] { width: 16px; height: 16px; min-height: 0; margin: 3px 0; accent-color: var(--accent); flex: none; }
  textarea { display: block; resize: vertical; }
  textarea.code { font: var(--small) / 1.65 var(--mono); }
  ::placeholder { color: var(--muted); opacity: 1; }
  label.field { display: flex; flex-direction: column; gap: 4px; font-weight: 500; }
  label.check { display: flex; gap: 10px; font-weight: 500; }
  label :is(input, select, textarea, small) { font-weight: 400; }
  label small { display: block; color: var(--muted); font-size: var(--small); }
  summary { cursor: pointer; border-radius: var(--radius); }
  /* iOS zooms in on a field whose text is any smaller. */
  @media (pointer: coarse) {
    input, select, textarea, textarea.code { font-size: 16px; }
    button, button.quiet { min-height: 40px; }
  }
`;

const states = css`
  .good { --tone: var(--good); }
  .warning { --tone: var(--warning); }
  .error { --tone: var(--danger); }
  .plain { --tone: var(--muted); }
  .badge, .notice { background: color-mix(in srgb, var(--tone) 9%, var(--surface)); }
  .badge {
    display: inline-flex; align-items: center; gap: 4px; padding: 1px 9px; border-radius: 99px;
    color: var(--tone); font-size: var(--small); font-weight: 500; white-space: nowrap;
  }
  .notice { display: flex; gap: 10px; padding: 10px 12px; border-radius: var(--radius); }
  .notice > .icon { margin-top: 2px; color: var(--tone); }
  .notice p { white-space: pre-wrap; }
  .empty { display: grid; justify-items: center; gap: 6px; padding: 48px 20px; text-align: center; }
  .empty > .icon { width: 28px; height: 28px; margin-bottom: 6px; color: var(--accent); stroke-width: 1.4; }
  .empty p { max-width: 50ch; color: var(--muted); }
  .spinner {
    width: 14px; height: 14px; flex: none; border-radius: 50%;
    border: 2px solid var(--line); border-top-color: var(--accent); animation: spin 0.8s linear infinite;
  }
  @keyframes spin { to { rotate: 1turn; } }
  @media (prefers-reduced-motion) { .spinner { animation: none; } }
`;

/** What every component starts from. */
export const base = [text, layout, controls, states];
