import { Hono } from "hono";
import { html } from "hono/html";
import type { Tabiya } from "tabiya/client";
import { page } from "./page.ts";
import { DATABASE, SUGGESTIONS } from "./set-up.ts";
import { signedIn, standInSignIn } from "./stand-in-sign-in.ts";

/** All that embedding takes: one route and two tags. `tabiya` holds the API key, which stays here. */
export function ordersApp(tabiya: Tabiya, tabiyaUrl: string): Hono {
  const app = new Hono().route("/", standInSignIn);

  // The element calls this for a token, and again when that one expires.
  app.post("/api/token", async (c) => {
    // Who is asking comes from your session, never from the request's body or address.
    const customer = signedIn(c);
    if (customer === undefined) {
      return c.text("Sign in first.", 401);
    }
    const { token } = await tabiya.createToken({
      database: DATABASE,
      role: "customer",
      claims: { customer: customer.id },
      subject: `customer-${customer.id}`,
    });
    return c.json({ token });
  });

  app.get("/", (c) => {
    const ask = html`
      <script type="module" src="${tabiyaUrl}/tabiya-ask.js"></script>
      <tabiya-ask database="${DATABASE}" token-url="/api/token"
        suggestions="${JSON.stringify(Object.keys(SUGGESTIONS))}"></tabiya-ask>`;
    return c.html(page(signedIn(c), ask));
  });

  return app;
}
