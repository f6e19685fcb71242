/** The statements that make a small shop, in either dialect. */
export function shop(dialect) {
  const serial = dialect === "sqlite" ? "INTEGER PRIMARY KEY" : "serial PRIMARY KEY";
  const audit =
    dialect === "sqlite"
      ? [
          "CREATE TRIGGER audited AFTER UPDATE ON stock BEGIN INSERT INTO audit VALUES (NEW.item); END",
        ]
      : [
          `CREATE FUNCTION note_item() RETURNS trigger LANGUAGE plpgsql AS $$
           BEGIN INSERT INTO audit VALUES (NEW.item); RETURN NEW; END $$`,
          "CREATE TRIGGER audited BEFORE UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION note_item()",
        ];
  const replacing = dialect === "sqlite" ? "ON CONFLICT REPLACE" : "";
  return [
    "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT)",
    "INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Oslo'), (3, 'Cy', 'Lima')",
    `CREATE TABLE orders (
       id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers (id) ON DELETE CASCADE,
       total INTEGER, placed date, code TEXT UNIQUE ${replacing},
       secret_cost INTEGER DEFAULT 1 CHECK (secret_cost <= total))`,
    `INSERT INTO orders VALUES (1, 1, 10, '2025-01-01', 'a', 7), (2, 1, 20, '2025-02-01', 'b', 7),
       (3, 2, 30, '2025-03-01', 'CANARY', 7), (4, 3, 40, NULL, 'd', 7)`,
    "CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders (id) ON DELETE CASCADE, n INTEGER)",
    "INSERT INTO lines VALUES (1, 2, 1), (2, 3, 1)",
    `CREATE TABLE events (id ${serial}, what TEXT, token TEXT, at timestamp DEFAULT CURRENT_TIMESTAMP)`,
    "CREATE TABLE notes (customer_id INTEGER, note TEXT)",
    "INSERT INTO notes VALUES (1, 'same'), (1, 'same'), (2, 'same')",
    "CREATE TABLE stock (item TEXT PRIMARY KEY, n INTEGER)",
    "INSERT INTO stock VALUES ('bolt', 5), ('nut', 8)",
    "CREATE TABLE audit (item TEXT)",
    ...audit,
    "CREATE TABLE counter (n INTEGER)",
    "INSERT INTO counter VALUES (0)",
    "CREATE TABLE many AS WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 2000) SELECT i, 0 AS n FROM s",
    "CREATE VIEW big_orders AS SELECT id, total FROM orders WHERE total >= 30",
  ];
}

export const CUSTOMER = {
  orders: { where: "customer_id = :customer", hide: ["secret_cost"], write: true },
  lines: {
    where: "order_id IN (SELECT id FROM orders WHERE customer_id = :customer)",
    write: true,
  },
  notes: { where: "customer_id = :customer", write: true },
  customers: { where: "id = :customer" },
};
