import { html } from "hono/html";
import { CUSTOMERS, type Customer } from "./stand-in-sign-in.ts";

type Html = ReturnType<typeof html>;

/** The shop's own page, which shows its content once somebody has signed in. */
export function page(customer: Customer | undefined, content: Html): Html {
  const buttons = CUSTOMERS.map(
    ({ id, name }) => html`<button formaction="/pretend/${id}">Pretend to be ${name}</button>`,
  );
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>Your orders</title>
      <style>
        body { max-width: 760px; margin: 32px auto; padding: 0 16px; font: 15px / 1.5 system-ui, sans-serif; }
        form { padding: 12px 16px 16px; background: #fff6df; border-radius: 12px; }
        form p { margin: 0 0 8px; }
        button { margin-right: 8px; padding: 5px 12px; font: inherit; }
      </style>
      <main>
        <form method="post">
          <p><strong>This sign-in is a stand-in.</strong> It checks nothing. Use your own app's.</p>
          ${buttons}
        </form>
        <h1>${customer ? `Orders of ${customer.name}` : "Pick a customer"}</h1>
        ${customer && content}
      </main>
    </html>`;
}
