import { css } from "lit";

export const layout = css`
  .stack {
    display: flex;
    flex-direction: column;
    gap: 12px;
    min-width: 0;
  }
  .stack.tight {
    gap: 4px;
  }
  .stack.loose {
    gap: 24px;
  }
  .row {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
  }
  .grow {
    flex: 1;
    min-width: 0;
  }
  .card {
    background: var(--surface);
    border: 1px solid var(--line);
    border-radius: calc(var(--radius) * 1.5);
    box-shadow: var(--shadow);
  }
  .padded {
    padding: 16px 20px;
  }
  .divided > * + * {
    border-top: 1px solid var(--line);
  }
  @media (max-width: 720px) {
    .padded {
      padding: 14px;
    }
  }
`;
