import { html, type TemplateResult } from "lit";

const PATHS = {
  alert: "M12 4l9 16H3zM12 10v4M12 17v.01",
  ask: "M4 5h16v12h-9l-5 4v-4H4z",
  book: "M12 6c-2-1.5-5-2-8-1.5v14c3-.5 6 0 8 1.5 2-1.5 5-2 8-1.5v-14c-3-.5-6 0-8 1.5zM12 6v14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5",
  down: "M7 13V4H4v9zM7 13l4 7c1.7 0 2.5-1.2 2.2-2.8l-.4-2.2H18a2 2 0 0 0 2-2.4l-1.3-7A2 2 0 0 0 16.7 4H7",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  history: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5M12 8v.01",
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  send: "M12 19V5M6 11l6-6 6 6",
  settings: "M4 7h10M18 7h2M4 17h2M10 17h10M14 4v6M10 14v6",
  steps: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  stop: "M7 7h10v10H7z",
  table: "M4 5h16v14H4zM4 10h16M10 10v9",
  up: "M7 11v9H4v-9zM7 11l4-7c1.7 0 2.5 1.2 2.2 2.8L12.8 9H18a2 2 0 0 1 2 2.4l-1.3 7A2 2 0 0 1 16.7 20H7",
  upload: "M12 16V5M7 10l5-5 5 5M5 20h14",
  user: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20c1-3.3 3.5-5 7-5s6 1.7 7 5",
  verified: "M12 3l8 3v6c0 4.5-3 7.5-8 9-5-1.5-8-4.5-8-9V6zM9 12l2 2 4-4",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): TemplateResult {
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}
