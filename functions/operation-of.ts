import { matchedRoutes } from "hono/route";
import type { AppContext } from "./router.ts";

/** The route that a request is for, as the OpenAPI document writes it: `POST /v1/databases/{db}/ask`. */
export function operationOf(c: AppContext): string | undefined {
  const route = matchedRoutes(c).find(({ method }) => method !== "ALL");
  return route && `${route.method} ${route.path.replace(/:(\w+)/g, "{$1}")}`;
}

/** The database that the path names. Middleware runs before a route has read its parameters. */
export function databaseInPath(c: AppContext): string | undefined {
  return c.req.path.match(/^\/v1\/databases\/([^/]+)/)?.[1];
}
