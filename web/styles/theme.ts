import { css } from "lit";

/**
 * The palette and the type scale, on the `.theme` element of a root component. Sizes are in pixels,
 * since `rem` would follow a host page. Only the `--tabiya-` variables are public.
 */
export const theme = css`
  .theme {
    all: initial;
    display: block;
    color-scheme: light dark;

    --surface: var(--tabiya-background, light-dark(#ffffff, #171b1a));
    --text: var(--tabiya-text, light-dark(#1a211f, #e8ecea));
    --accent: var(--tabiya-accent, light-dark(#0b6e58, #5cd0ae));
    --on-accent: var(--tabiya-on-accent, light-dark(#ffffff, #06231b));
    --radius: var(--tabiya-radius, 8px);

    --page: light-dark(#f7f7f5, #101312);
    --muted: color-mix(in srgb, var(--text) 68%, var(--surface));
    --edge: color-mix(in srgb, var(--text) 24%, var(--surface));
    --line: color-mix(in srgb, var(--text) 11%, var(--surface));
    --sunken: color-mix(in srgb, var(--text) 3.5%, var(--surface));
    --tint: color-mix(in srgb, var(--accent) 10%, var(--surface));
    --good: light-dark(#14683f, #6fd49c);
    --warning: light-dark(#855000, #f0bd62);
    --danger: light-dark(#b3261e, #ff9b92);
    --blue: light-dark(#2b59c3, #8fb2ff);
    --violet: light-dark(#7c3fb8, #cda8f5);
    --shadow: 0 1px 2px rgb(0 0 0 / 5%), 0 4px 16px rgb(0 0 0 / 3%);

    --small: 12.5px;
    --body: 14px;
    --large: 17px;
    --title: 24px;
    --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;

    color: var(--text);
    font: var(--body) / 1.5 var(--tabiya-font, Inter, system-ui, sans-serif);
    -webkit-font-smoothing: antialiased;
  }
  .theme[data-theme="light"] {
    color-scheme: light;
  }
  .theme[data-theme="dark"] {
    color-scheme: dark;
  }
`;
