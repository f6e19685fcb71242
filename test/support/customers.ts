import { sqliteBytes } from "./files.ts";
import { newTenant } from "./http.ts";
import { endUser } from "./tokens.ts";

export const ORDERS = sqliteBytes(`
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, item TEXT);
  INSERT INTO orders VALUES (1, 7, 'kettle'), (2, 8, 'teapot')`);

export const OWN_ORDERS = {
  roles: { customer: { tables: { orders: { where: "customer_id = :customer" } } } },
};

/** A new tenant with a database `shop`, whose customers each see their own orders. */
export async function newShop(url) {
  const tenant = await newTenant(url);
  await tenant.upload("shop", "shop.sqlite", ORDERS);
  await tenant.put("/v1/databases/shop/policy", OWN_ORDERS);
  const rights = { database: "shop", role: "customer", claims: { customer: 7 } };
  return {
    ...tenant,
    rights,
    user: (more) => endUser(url, tenant, { ...rights, ...more }),
  };
}
