import sqlite from "node-sqlite3-wasm";
import { fold } from "../../core/fold.ts";
import { profileTable } from "../../preprocess/profile/profile-table.ts";
import { readSqliteCatalog } from "../../sources/sqlite-catalog.ts";
import { guard } from "../../sql/guard.ts";

export const SHOP = `
  CREATE TABLE customers (id integer PRIMARY KEY, name text, city text, country text, joined date);
  CREATE TABLE categories (id integer PRIMARY KEY, label text);
  CREATE TABLE products (id integer PRIMARY KEY, title text, sku text, stock integer, sold integer,
    category_id integer REFERENCES categories (id), min_temperature real, launched text);
  CREATE TABLE orders (order_id integer PRIMARY KEY, customer_id integer REFERENCES customers (id),
    status text, total real);
  CREATE TABLE lines (order_id integer REFERENCES orders (order_id),
    product_id integer REFERENCES products (id), quantity integer, price real);
  CREATE TABLE reviews (customer_id integer REFERENCES customers (id), stars integer);
  INSERT INTO customers VALUES
    (1, 'Joan Smith', 'São Paulo', 'Brazil', '2018-03-04'),
    (2, 'Phillip Andersen', 'Đà Nẵng', 'Australia', '2019-11-30'),
    (3, 'Sean O''Brien', ' Cork ', 'Ireland', '2019-01-02'),
    (4, 'Leonie Köhler', 'Paris', 'Germany', '2020-05-06'),
    (5, 'Michaela Ross', 'PARIS', 'Zambia', '2020-07-08'),
    (6, 'Yuki', 'ガス', 'Philippines', '2021-09-10');
  INSERT INTO categories VALUES (1, 'Gadget'), (2, 'Stationery'), (3, 'Stationary'), (4, 'C++');
  INSERT INTO products VALUES
    (1, 'Model Y', 'AB-2018', 3, 1, 1, 0, '03/04/2018'), (2, 'Henry VIII', 'aB3xK', 4, 2, 1, 0, '25/04/2018'),
    (3, 'Diary 2018', 'PLANNER', 5, 3, 2, 0, '26/04/2019'), (4, 'Iceland', '12 3', 5, 3, 2, 0, '27/04/2019');
  INSERT INTO orders VALUES (1, 1, 'in_progress', 10), (2, 1, 'shipped', 20), (3, 2, 'shipped', 30);
  INSERT INTO lines VALUES (1, 1, 1, 4), (1, 2, 2, 3), (2, 1, 5, 4);
  INSERT INTO reviews VALUES (1, 4), (1, 5)`;

/** A view of real SQLite behind the real guard. Its index finds exact spellings only, and none if `indexed` is off. */
export async function openView({ script = SHOP, profiled = false, indexed = true } = {}) {
  const db = new sqlite.Database();
  db.exec(script);
  const rowsOf = (sql) => db.all(sql).map(Object.values);
  const tables = await readSqliteCatalog(async (sql) => rowsOf(sql));
  const schema = { dialect: "sqlite", tables };
  const read = async (sql) => {
    const { query } = guard(sql, schema, { author: "model" });
    const columns = query.columns.map((name) => ({ name, type: "mixed" }));
    return { columns, rows: rowsOf(query.sql), truncated: false };
  };

  const values = [];
  for (const table of tables) {
    [[table.rows]] = rowsOf(`SELECT count(*) FROM ${table.name}`);
    const profiles = await profileTable(table, "sqlite", read);
    for (const [index, column] of table.columns.entries()) {
      const profile = profiles[index];
      column.profile = profiled ? profile : { ...profile, frequent: [] };
      for (const [value] of rowsOf(`SELECT DISTINCT ${column.name} FROM ${table.name}`)) {
        values.push({ table: table.name, column: column.name, value: String(value), score: 1 });
      }
    }
  }

  const trips = [];
  return {
    db,
    trips,
    schema,
    async findValues(texts) {
      trips.push("findValues");
      return texts.map((text) =>
        values.filter(({ value }) => indexed && fold(value) === fold(text)),
      );
    },
    async execute(sql) {
      trips.push("execute");
      return { sql, result: await read(sql) };
    },
  };
}
