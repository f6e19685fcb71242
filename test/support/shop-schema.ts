const table = (name, columns, parents = {}) => ({
  name,
  kind: "table",
  rows: 10,
  primaryKey: ["id"],
  columns: Object.entries({ id: "INTEGER", ...columns }).map(([name, type]) => ({ name, type })),
  foreignKeys: Object.entries(parents).map(([column, table]) => ({
    columns: [column],
    references: { table, columns: ["id"] },
  })),
});

/** A small schema for tests that need no database. */
export const SHOP_SCHEMA = {
  dialect: "sqlite",
  tables: [
    table("customers", { name: "TEXT", first_name: "TEXT", state: "TEXT", country: "TEXT" }),
    table(
      "orders",
      { customer_id: "INTEGER", amount: "REAL", billing_country: "TEXT", placed_on: "TEXT" },
      { customer_id: "customers" },
    ),
    table("products", { name: "TEXT", list_price: "REAL", sale_price: "REAL" }),
    table("employees", { name: "TEXT", salary: "REAL" }),
  ],
};
