import { readFile } from "node:fs/promises";
import type { Tabiya } from "tabiya/client";

export const DATABASE = "example-orders";

/** Verified queries need no model. They name no customer, since the policy filters every query. */
export const SUGGESTIONS = {
  "What have I ordered?":
    "SELECT ordered_on, item, quantity, total, status FROM orders ORDER BY ordered_on DESC",
  "How much did I spend each month?":
    "SELECT substr(ordered_on, 1, 7) AS month, sum(total) AS spent FROM orders " +
    "WHERE status <> 'returned' GROUP BY month ORDER BY month",
};

/** Done once, not for each user. Doing it again does no harm. */
export async function setUp(tabiya: Tabiya, siteOrigin: string): Promise<void> {
  const database = tabiya.database(DATABASE);
  const orders = await readFile(new URL("orders.csv", import.meta.url));
  await database.upload([{ name: "orders.csv", data: new Blob([orders]) }]);

  // A customer sees the rows that match their token's `customer` claim, and never what they cost us.
  await database.setPolicy({
    roles: {
      customer: { tables: { orders: { where: "customer_id = :customer", hide: ["cost"] } } },
    },
  });

  // Tokens work only from pages on these origins.
  await tabiya.setOrigins([...new Set([...(await tabiya.origins()), siteOrigin])]);

  for (const [question, sql] of Object.entries(SUGGESTIONS)) {
    await database.examples.add({ question, sql });
  }
}
