import { css } from "lit";

export const states = css`
  .good {
    --tone: var(--good);
  }
  .warning {
    --tone: var(--warning);
  }
  .error {
    --tone: var(--danger);
  }
  .plain {
    --tone: var(--muted);
  }
  .badge,
  .notice {
    background: color-mix(in srgb, var(--tone) 9%, var(--surface));
  }
  .badge {
    display: inline-flex;
    align-items: center;
    gap: 4px;
    padding: 1px 9px;
    border-radius: 99px;
    color: var(--tone);
    font-size: var(--small);
    font-weight: 500;
    white-space: nowrap;
  }
  .notice {
    display: flex;
    gap: 10px;
    padding: 10px 12px;
    border-radius: var(--radius);
  }
  .notice > .icon {
    margin-top: 2px;
    color: var(--tone);
  }
  .notice p {
    white-space: pre-wrap;
  }
  .empty {
    display: grid;
    justify-items: center;
    gap: 6px;
    padding: 48px 20px;
    text-align: center;
  }
  .empty > .icon {
    width: 28px;
    height: 28px;
    margin-bottom: 6px;
    color: var(--accent);
    stroke-width: 1.4;
  }
  .empty p {
    max-width: 50ch;
    color: var(--muted);
  }
  .spinner {
    width: 14px;
    height: 14px;
    flex: none;
    border-radius: 50%;
    border: 2px solid var(--line);
    border-top-color: var(--accent);
    animation: spin 0.8s linear infinite;
  }
  @keyframes spin {
    to {
      rotate: 1turn;
    }
  }
  @media (prefers-reduced-motion) {
    .spinner {
      animation: none;
    }
  }
`;
