import { createMiddleware } from "hono/factory";
import { authenticate } from "../auth.ts";
import type { AppEnv, Identity } from "../router.ts";

export type Vouched = Exclude<Identity, { kind: "admin" }>;

/** Keyed by the object itself, so nothing that arrives over the network can be in it. */
const vouched = new WeakMap<Request, Vouched>();

/** Gives a request that this Worker makes of itself an identity, in place of a token. */
export function vouchFor(request: Request, identity: Vouched): Request {
  vouched.set(request, identity);
  return request;
}

export const authenticateUnlessVouched = createMiddleware<AppEnv>((c, next) => {
  const identity = vouched.get(c.req.raw);
  if (identity === undefined) {
    return authenticate(c, next);
  }
  c.set("identity", identity);
  c.set("tenant", identity.tenant);
  return next();
});
