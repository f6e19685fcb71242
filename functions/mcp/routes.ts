import { Hono } from "hono";
import { limitBody } from "../admission.ts";
import { authenticate } from "../auth.ts";
import { crossOrigin, requireAllowedOrigin } from "../cors.ts";
import type { AppEnv } from "../router.ts";
import { type App, OwnApi } from "./own-api.ts";

/** MCP's streamable HTTP, with no sessions. Limits and the audit log apply in the routes that a tool calls. */
export function mcpRoutes(app: App): Hono<AppEnv> {
  const routes = new Hono<AppEnv>();
  routes.use("/mcp", crossOrigin, authenticate, limitBody);

  routes.post("/mcp", async (c) => {
    requireAllowedOrigin(c);
    // Building the SDK's schemas would otherwise delay every start of the Worker.
    const { serveMcp } = await import("./server.ts");
    return serveMcp(c.req.raw, new OwnApi(app, c));
  });

  // This is how a client learns that there is no stream to listen on and no session to end.
  routes.all("/mcp", (c) => c.body(null, 405, { Allow: "POST" }));
  return routes;
}
