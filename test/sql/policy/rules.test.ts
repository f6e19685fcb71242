import { beforeAll, describe, expect, it } from "vitest";
import { parseQuery } from "../../../sql/parse.ts";
import { guardUnder, policyFaults, Role } from "../../../sql/policy.ts";
import { printExpression } from "../../../sql/print.ts";
import { loadPostgresParser, refusalOf, table } from "../fixtures.ts";
import { openSqlite } from "./engines.ts";
import { SHOP } from "./shop.ts";

const shop = await openSqlite(SHOP);
const MINE = { where: "customer_id = :customer" };

const faultsOf = (tables, schema = shop.schema) =>
  policyFaults({ roles: { r: { tables } } }, schema);
const check = (sql, rules, claims = { customer: 2 }) =>
  guardUnder(new Role(rules, shop.schema).rightsFor(claims), sql, shop.schema);
const rowsOf = (...given) => shop.rows(check(...given).query);
const tableNamed = (name, { tables } = shop.schema) => tables.find((each) => each.name === name);

describe("a policy that does not fit", () => {
  const where = (condition) => ({ orders: { where: condition } });

  it.each([
    [{ ordres: {} }, 'ordres: There is no such table. Did you mean "orders"?'],
    [
      { orders: { hide: ["cots"] } },
      'orders.hide: There is no column "cots". Did you mean "cost"?',
    ],
    [{ members: { hide: ["name", "customer_id"] } }, "members.hide: Every column is hidden"],
    [{ orders: MINE, ORDERS: {} }, 'orders: The table is listed again, as "ORDERS"'],
    [where("custmer_id = :c"), 'orders.where: There is no column "custmer_id"'],
    [where('city = "Oslo"'), 'orders.where: There is no column "Oslo"'],
    [where(""), "orders.where: Syntax error"],
    [where("1) OR (1"), "orders.where: Syntax error"],
    [where("1 UNION SELECT 2"), "orders.where: It must be one condition"],
    [where("1 GROUP BY id"), "orders.where: It must be one condition"],
    [where("1 LIMIT 1"), "orders.where: It must be one condition"],
    [where("1; DELETE FROM orders"), "orders.where: It must be one condition"],
    [where("id = ?"), "orders.where: The bind parameter ?"],
    [where("count(*) > 1"), "orders.where: The aggregate count()"],
    [where("load_extension('x')"), "orders.where: load_extension() is not allowed"],
    [where("id IN (SELECT id FROM orders)"), "cycle: orders reads orders."],
    [
      {
        ...where("customer_id IN (SELECT id FROM customers)"),
        customers: { where: "id IN (SELECT customer_id FROM orders)" },
      },
      "cycle: customers reads orders reads customers.",
    ],
    [{ items: { where: "order_id IN (SELECT id FROM orders)" } }, 'does not list "orders"'],
    [
      { items: { where: "EXISTS (SELECT 1 FROM orders WHERE orders.id = order_id)" } },
      'does not list "orders"',
    ],
    [
      { orders: MINE, items: { where: "order_id IN (SELECT order_id FROM orders)" } },
      "items.where: A subquery compares each row with itself",
    ],
    [
      {
        orders: MINE,
        items: { where: "EXISTS (SELECT 1 FROM orders WHERE order_id = items.order_id)" },
      },
      "items.where: A subquery compares each row with itself",
    ],
    ...[
      "order_id IN (SELECT id FROM orders) AND qty > 0",
      "qty = :n OR order_id IN (SELECT id FROM orders)",
      "order_id IN (WITH o AS (SELECT id FROM orders) SELECT * FROM o)",
      "order_id IN (SELECT id FROM (SELECT id FROM orders))",
      "order_id IN (SELECT id FROM orders UNION SELECT id FROM orders)",
      "order_id IN (SELECT o.id FROM orders o JOIN members USING (customer_id))",
      "order_id IN (SELECT o.id FROM orders o LEFT JOIN customers c ON c.id = customer_id)",
    ].map((where) => [
      { customers: { where: "id = :customer" }, members: {}, items: { where } },
      'does not list "orders"',
    ]),
    ...[
      "order_id = (SELECT order_id FROM orders)",
      "abs(order_id) IN (SELECT abs(order_id) FROM orders)",
      "EXISTS (SELECT 1 FROM orders WHERE abs(order_id) = abs(items.order_id))",
    ].map((where) => [{ orders: MINE, items: { where } }, "compares each row with itself"]),
    [{ '"orders"': {} }, "Write its name with no quotes."],
    [{ orders: MINE, totals: {} }, "totals: A view does not inherit"],
    [{ orders: { hide: ["total"] }, totals: MINE }, "Give it a hide"],
  ])("is refused with its place: %j", (tables, fault) => {
    const [first] = faultsOf(tables);
    expect(first).toMatch(/^roles\.r\.tables\./);
    expect(first).toContain(fault);
  });

  it.each([
    [{ items: { where: "order_id IN (SELECT id FROM orders WHERE customer_id = :customer)" } }],
    [{ items: { where: "order_id NOT IN (SELECT id FROM orders)" } }],
    [{ orders: { ...MINE, hide: ["cost"] }, totals: { where: "true", hide: [] } }],
    [{ totals: {} }],
    [{ items: { where: "order_id IN (SELECT id FROM orders WHERE true)" } }],
    [{ orders: MINE, items: { where: "EXISTS (SELECT qty FROM orders WHERE id = order_id)" } }],
  ])("is told from one that says what it means: %j", (tables) => {
    expect(faultsOf(tables)).toEqual([]);
  });

  it.each([[{ ...MINE, hide: ["renamed"] }], [{ where: "gone = :customer" }]])(
    "hides the table and its children, and nothing else: %j",
    (orders) => {
      const items = { where: "order_id IN (SELECT id FROM orders)" };
      const { visible } = new Role({ orders, items, customers: {}, dropped: {} }, shop.schema);
      expect(visible.tables.map(({ name }) => name)).toEqual(["customers"]);
    },
  );
});

describe("a claim", () => {
  it.each([
    [{}, "is missing"],
    [{ customer: [1, 2] }, "must be one value"],
    [{ customer: "1\0" }, "NUL"],
    [{ customer: "\ud800" }, "incomplete"],
    [{ customer: 2 ** 53 }, "must be a string"],
  ])("that cannot serve is refused: %j", (claims, words) => {
    expect(refusalOf(() => check("SELECT 1", { orders: MINE }, claims))).toEqual({
      code: "claim_missing",
      message: expect.stringContaining(words),
    });
  });

  it("is not found on the prototype", () => {
    const rules = { orders: { where: "city <> :constructor" } };
    expect(refusalOf(() => check("SELECT 1", rules))?.code).toBe("claim_missing");
  });

  it("is not looked for in strings, names or comments", async () => {
    const where = "customer_id = :customer /* :a */ AND ':b' = (SELECT ':' || 'b' AS [x:c]) -- :d";
    expect(await rowsOf("SELECT id FROM orders", { orders: { where } })).toEqual([[1], [5], [9]]);
  });

  describe("on PostgreSQL", () => {
    beforeAll(loadPostgresParser);
    const orders = table("orders", { id: "integer", note: "text" }, { namespace: "public" });
    const schema = { dialect: "postgres", tables: [orders] };

    it.each([
      ["id = ANY (SELECT id FROM teams)", "compares each row with itself"],
      ["id = ANY (SELECT order_id FROM teams)", 'does not list "teams"'],
    ])("does not make up for a link that filters nothing: %s", (link, fault) => {
      const teams = table("teams", { order_id: "integer" }, { namespace: "public" });
      const rules = { orders: { where: `note = :name OR ${link}` } };
      expect(faultsOf(rules, { ...schema, tables: [orders, teams] })[0]).toContain(fault);
    });

    it.each([
      ["id = ANY (:ids)", "o.id IN (1, -2)"],
      ["id <> ALL (:none)", "0 <> 1"],
      ["id::text = :name::text", "CAST(o.id AS text) = CAST('it''s' AS text)"],
      ["note IN ($x$:a$x$, E'\\':b', :name)", "o.note IN (':a', ''':b', 'it''s')"],
    ])("is filled in: %s", (where, filled) => {
      const claims = { ids: [1, -2], none: [], name: "it's" };
      const rights = new Role({ "public.orders": { where } }, schema).rightsFor(claims);
      expect(printExpression(rights.rowFilter(orders, "o"), "postgres")).toBe(filled);
    });
  });
});

describe("a row filter", () => {
  it.each([
    "order_id IN (SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id)",
    "order_id IN (SELECT id FROM orders WHERE customer_id IN (SELECT id FROM customers))",
  ])("reaches a grandparent through a table that is not listed: %s", async (where) => {
    const rules = { customers: { where: "id = :customer" }, items: { where } };
    const rows = await rowsOf("SELECT order_id FROM items ORDER BY 1", rules);
    expect(rows).toEqual([[1], [5], [9]]);
  });

  it.each(["items", "o", "orders", "tabiya_inner"])("holds for a table called %s", async (name) => {
    const rules = {
      orders: MINE,
      items: {
        where: "EXISTS (SELECT 1 FROM orders o WHERE o.id = order_id AND o.cost <> items.cost)",
      },
    };
    const rights = new Role(rules, shop.schema).rightsFor({ customer: 2 });
    const filter = printExpression(rights.rowFilter(tableNamed("items"), name), "sqlite");
    const rows = await shop.rows({ sql: `SELECT * FROM items AS ${name} WHERE ${filter}` });

    expect(rows).toHaveLength(3);
    expect(rows).toEqual(await rowsOf("SELECT * FROM items", rules));
  });
});

describe("a user's query", () => {
  const rules = { orders: { ...MINE, hide: ["cost"] }, customers: { hide: ["id"] } };

  it("is shown as written", () => {
    expect(check(" select * from orders ", rules).shown).toBe("select * from orders");
  });

  it("reads a rowid only as a visible INTEGER PRIMARY KEY", async () => {
    const sql = "SELECT oid FROM (SELECT main.orders.oid FROM orders) WHERE oid > 1";
    expect(await rowsOf(sql, rules)).toEqual([[5], [9]]);
    expect(refusalOf(() => check("SELECT rowid FROM customers", rules))?.code).toBe(
      "sql_unknown_column",
    );
  });

  it("cannot reach a table through a WITH that SQLite loses", async () => {
    const sql = `WITH members AS (SELECT 0) SELECT 'a' UNION SELECT 'b'
      ORDER BY 1 COLLATE nocase LIMIT (SELECT count(*) FROM members)`;
    expect(refusalOf(() => check(sql, rules))?.code).toBe("sql_unsupported");

    const rights = new Role(rules, shop.schema).rightsFor({ customer: 2 });
    const { ctes } = rights.restrict(parseQuery(sql, "sqlite"));
    expect(ctes.map(({ name }) => name)).toEqual(["tabiya_with_0"]);
  });

  it("is refused before it multiplies a filter without bound", () => {
    const sql = `SELECT ${Array(201).fill("(SELECT 1 FROM orders)")}`;
    expect(refusalOf(() => check(sql, rules))?.code).toBe("sql_unsupported");
  });
});

describe("a role's schema", () => {
  const profile = { rowsRead: 9, distinct: 2, frequent: [{ value: "canary" }], dateFormat: "YYYY" };
  const keyTo = (name) => ({
    columns: [`${name}_id`],
    references: { table: name, columns: ["id"] },
  });
  const columns = { id: "", shop_id: "", pay_id: "", unit_cost: "", name: "", 原価: "" };
  const sales = table("sales", columns, { rows: 9, foreignKeys: [keyTo("shop"), keyTo("pay")] });
  Object.assign(sales.columns[0], { profile, description: "Not the unit cost" });
  const shops = table("shop", { id: "", name: "" }, { rows: 4, description: "Where we sell" });
  const schema = { dialect: "sqlite", tables: [sales, shops, table("pay", { id: "", ssn: "" })] };
  const role = new Role(
    { sales: { where: "shop_id = :shop", hide: ["unit_cost", "name", "原価"] }, shop: {} },
    schema,
  );

  it("holds nothing of hidden tables, columns or rows", () => {
    expect(JSON.stringify(role.visible)).not.toMatch(/canary|9|cost|"pay"/);
    expect(role.visible.tables).toMatchObject([
      { foreignKeys: [keyTo("shop")], columns: [{ profile: { dateFormat: "YYYY" } }, {}, {}] },
      { rows: 4, description: "Where we sell" },
    ]);
  });

  it.each([
    ["price - UNIT_COST", true],
    ["the unit cost", true],
    ["sales.name", true],
    ["their SSN", true],
    ["売上から原価を引く", true],
    ["payのこと", true],
    ["the shop's name, by pay_id, and its payment", false],
  ])("knows whether %s names something hidden", (text, isHidden) => {
    expect(role.namesHidden(text)).toBe(isHidden);
  });
});
