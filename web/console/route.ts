import type { IconName } from "../ui/icons.ts";

export const PAGES = {
  ask: { title: "Ask", icon: "ask" },
  schema: { title: "Schema", icon: "table" },
  history: { title: "History", icon: "history" },
  knowledge: { title: "Knowledge", icon: "book" },
  verified: { title: "Verified queries", icon: "verified" },
  settings: { title: "Settings", icon: "settings" },
} satisfies Record<string, { title: string; icon: IconName }>;

export type Page = keyof typeof PAGES;

export const UPLOAD_LINK = "#/upload";

/** A place in the console. It lives in the fragment, so the server has one page to serve. */
export interface Route {
  page: Page | "upload";
  database?: string;
  conversation?: string;
}

export function routeOf(hash: string): Route {
  if (hash === UPLOAD_LINK) {
    return { page: "upload" };
  }
  const [, database, page = "", conversation] =
    /^#\/databases\/([\w-]+)(?:\/(\w+))?(?:\/(\w+))?$/.exec(hash) ?? [];
  return { page: Object.hasOwn(PAGES, page) ? (page as Page) : "ask", database, conversation };
}

export function linkTo(database: string, page: Page = "ask", conversation?: string): string {
  return `#/databases/${database}/${page}${conversation === undefined ? "" : `/${conversation}`}`;
}
