import { createMiddleware } from "hono/factory";
import { TabiyaError } from "../core/errors.ts";
import { accountOf } from "./auth.ts";
import { isAnyTenantsOrigin } from "./control/origins.ts";
import type { AppContext, AppEnv, Identity } from "./router.ts";

const PREFLIGHT_HEADERS = {
  "Access-Control-Allow-Methods": "GET, POST, PUT, PATCH, DELETE",
  // The wildcard is for tracing headers and the like. It does not cover Authorization.
  "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, *",
  // A browser may keep this, since the request itself is checked again.
  "Access-Control-Max-Age": "7200",
};

const EXPOSED_HEADERS = "Content-Disposition, Retry-After, Server-Timing, X-Request-Id";

/** Lets pages on a tenant's allowed origins read its replies, errors and streams included. */
export const crossOrigin = createMiddleware<AppEnv>(async (c, next) => {
  const origin = c.req.header("Origin");
  if (origin !== undefined && c.req.method === "OPTIONS") {
    c.res = new Response(null, { status: 204, headers: PREFLIGHT_HEADERS });
  } else {
    await next();
  }

  const { headers } = c.res;
  headers.append("Vary", "Origin");
  if (origin !== undefined && (await isAllowed(c, origin))) {
    headers.set("Access-Control-Allow-Origin", origin);
    headers.set("Access-Control-Expose-Headers", EXPOSED_HEADERS);
    headers.set("Timing-Allow-Origin", origin);
  }
});

/** Refuses a page that is neither on one of the tenant's origins nor Tabiya's own. */
export function requireAllowedOrigin(c: AppContext): void {
  const { allowsOrigin } = accountOf(c);
  const origin = c.req.header("Origin");
  if (origin !== undefined && !allowsOrigin && origin !== new URL(c.req.url).origin) {
    throw new TabiyaError(
      "forbidden",
      "This page's origin is not allowed. PUT /v1/tenants/me/origins allows it.",
    );
  }
}

/** A preflight or a dead token names no tenant, and a page must still learn that its token has expired. */
async function isAllowed(c: AppContext, origin: string): Promise<boolean> {
  const identity: Identity | undefined = c.var.identity;
  if (identity === undefined) {
    return isAnyTenantsOrigin(c.env, origin);
  }
  return identity.kind !== "admin" && identity.allowsOrigin;
}
