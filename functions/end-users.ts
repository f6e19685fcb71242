import { createMiddleware } from "hono/factory";
import { TabiyaError } from "../core/errors.ts";
import { noDatabaseNamed } from "./control/databases.ts";
import { requireAllowedOrigin } from "./cors.ts";
import { databaseInPath, operationOf } from "./operation-of.ts";
import type { AppEnv } from "./router.ts";

/** Every other route refuses an end user's token, so a new route is closed until it is named here. */
const END_USER_OPERATIONS = new Set([
  "POST /v1/databases/{db}/ask",
  "POST /v1/databases/{db}/query",
  "GET /v1/databases/{db}/values",
  "GET /v1/databases/{db}/schema",
  "GET /v1/databases/{db}/conversations",
  "GET /v1/conversations/{id}",
  "DELETE /v1/conversations/{id}",
  "GET /v1/answers/{id}",
  "GET /v1/answers/{id}/export",
  "POST /v1/answers/{id}/cancel",
  "POST /v1/answers/{id}/feedback",
  "POST /v1/answers/{id}/approve",
]);

/** Keeps an end user to their one database, their routes and their tenant's sites. */
export const confineEndUsers = createMiddleware<AppEnv>((c, next) => {
  const { identity } = c.var;
  if (identity.kind !== "user") {
    return next();
  }

  requireAllowedOrigin(c);
  const database = databaseInPath(c);
  if (database !== undefined && database !== identity.user.database) {
    throw noDatabaseNamed(database);
  }
  if (!END_USER_OPERATIONS.has(operationOf(c) ?? "")) {
    throw new TabiyaError("forbidden", "This takes an API key, not an end user's token.");
  }
  return next();
});
