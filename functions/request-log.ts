import { createMiddleware } from "hono/factory";
import { operationOf } from "./operation-of.ts";
import type { AppContext, AppEnv } from "./router.ts";

/** Gives each request an id of the server's own making, and logs one line of JSON for it. */
export const logRequests = createMiddleware<AppEnv>(async (c, next) => {
  const began = Date.now();
  c.set("requestId", crypto.randomUUID());
  await next();

  c.res.headers.set("X-Request-Id", c.var.requestId);
  if (c.env?.TABIYA_REQUEST_LOG !== "off") {
    console.log(JSON.stringify(lineOf(c, began)));
  }
});

/** Nothing in it is text that the caller chose: the route stands in for the path. */
function lineOf(c: AppContext, began: number): object {
  const { requestId, tenant, answer, errorCode } = c.var;
  const identity: AppEnv["Variables"]["identity"] | undefined = c.var.identity;
  const account = identity?.kind === "admin" ? undefined : identity;
  return {
    time: new Date(began).toISOString(),
    requestId,
    route: operationOf(c) ?? c.req.method,
    status: c.res.status,
    code: errorCode ?? answer?.code ?? undefined,
    ms: Date.now() - began,
    caller: identity?.kind,
    tenant,
    keyId: account?.key.id,
    database: account?.database?.name,
    answer: answer?.id,
    origin: answer?.origin,
    modelCalls: answer?.usage.modelCalls,
  };
}
