import { css } from "lit";

export const controls = css`
  button,
  input,
  select,
  textarea {
    font: inherit;
    color: inherit;
  }
  button,
  .button {
    display: inline-flex;
    align-items: center;
    justify-content: center;
    gap: 6px;
    min-height: 34px;
    padding: 5px 12px;
    background: var(--surface);
    border: 1px solid var(--edge);
    border-radius: var(--radius);
    color: var(--text);
    font-weight: 500;
    text-decoration: none;
    cursor: pointer;
  }
  :is(button, .button):hover {
    background: var(--sunken);
  }
  :is(button, .button).primary {
    background: var(--accent);
    border-color: var(--accent);
    color: var(--on-accent);
  }
  :is(button, .button).primary:hover {
    filter: brightness(1.1);
  }
  button.quiet {
    min-height: 30px;
    padding: 4px 8px;
    background: none;
    border-color: transparent;
    color: var(--muted);
    font-size: var(--small);
  }
  button.quiet:hover {
    background: var(--sunken);
    color: var(--text);
  }
  button.quiet:is([aria-expanded="true"], [aria-pressed="true"]) {
    background: var(--tint);
    color: var(--accent);
  }
  button.danger {
    color: var(--danger);
  }
  button:is(:disabled, [aria-disabled="true"]) {
    opacity: 0.55;
    cursor: default;
  }
  input,
  select,
  textarea {
    width: 100%;
    min-height: 34px;
    padding: 6px 10px;
    background: var(--surface);
    border: 1px solid var(--edge);
    border-radius: var(--radius);
  }
  :is(input, select, textarea):focus-visible {
    outline-offset: -1px;
  }
  input[type="checkbox"] {
    width: 16px;
    height: 16px;
    min-height: 0;
    margin: 3px 0;
    accent-color: var(--accent);
    flex: none;
  }
  textarea {
    display: block;
    resize: vertical;
  }
  textarea.code {
    font: var(--small) / 1.65 var(--mono);
  }
  ::placeholder {
    color: var(--muted);
    opacity: 1;
  }
  label.field {
    display: flex;
    flex-direction: column;
    gap: 4px;
    font-weight: 500;
  }
  label.check {
    display: flex;
    gap: 10px;
    font-weight: 500;
  }
  label :is(input, select, textarea, small) {
    font-weight: 400;
  }
  label small {
    display: block;
    color: var(--muted);
    font-size: var(--small);
  }
  summary {
    cursor: pointer;
    border-radius: var(--radius);
  }
  /* iOS zooms in on a field whose text is any smaller. */
  @media (pointer: coarse) {
    input,
    select,
    textarea,
    textarea.code {
      font-size: 16px;
    }
    button,
    button.quiet {
      min-height: 40px;
    }
  }
`;
