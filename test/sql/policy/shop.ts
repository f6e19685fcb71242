/** A shop, random policies on it, and copies that hold only what each permits, worked out without SQL. */
const range = (count) => Array.from({ length: count }, (_, at) => at + 1);

export const COLUMNS = {
  customers: { id: "INTEGER PRIMARY KEY", name: "TEXT", city: "TEXT", credit: "INTEGER" },
  orders: {
    id: "INTEGER PRIMARY KEY",
    customer_id: "INTEGER",
    total: "INTEGER",
    cost: "INTEGER",
    city: "TEXT",
  },
  items: { order_id: "INTEGER", qty: "INTEGER", cost: "INTEGER" },
  members: { customer_id: "INTEGER", name: "TEXT" },
  totals: { customer_id: "INTEGER", total: "INTEGER" },
};

const CITIES = ["Oslo", "Lima", "o'Hare", null];

const orders = range(12).map((id) => ({
  id,
  customer_id: id === 12 ? null : 1 + (id % 4),
  total: (id * 5) % 7,
  cost: id % 3,
  city: CITIES[(id * 3) % 4],
}));

const ROWS = {
  customers: range(5).map((id) => ({
    id,
    name: `c${id % 3}`,
    city: CITIES[id % 4],
    credit: id % 3,
  })),
  orders,
  items: range(14).map((at) => ({ order_id: 1 + ((at * 5) % 13), qty: at % 4, cost: at % 5 })),
  members: range(4).map((at) => ({ customer_id: at, name: `c${at % 2}` })),
  totals: orders.filter(({ total }) => total > 1),
};

const VIEW = "CREATE VIEW totals AS SELECT customer_id, total FROM orders WHERE total > 1";

const isMember = (id, { user }) =>
  ROWS.members.some((member) => member.customer_id === id && member.name === user);

/** For each table, parents first: a `where`, the same in JavaScript, and the table that it needs listed. */
const FILTERS = {
  customers: [
    ["id = :customer", (row, claims) => row.id === claims.customer],
    ["city = :city OR credit = 2", (row, claims) => row.city === claims.city || row.credit === 2],
    ["id IN (:team)", (row, claims) => claims.team.includes(row.id)],
    ["(credit = 0) IS FALSE", (row) => row.credit !== 0],
    [
      "id IN (SELECT customer_id FROM members WHERE name = :user)",
      (row, claims) => isMember(row.id, claims),
    ],
  ],
  orders: [
    ["customer_id = :customer", (row, claims) => row.customer_id === claims.customer],
    ["id NOT IN :team AND TRUE -- :none", (row, claims) => !claims.team.includes(row.id)],
    [":admin OR cost = 1", (row, claims) => claims.admin || row.cost === 1],
    [
      "customer_id IN (SELECT id FROM customers)",
      (row, _, kept) => kept.customers.some(({ id }) => id === row.customer_id),
      "customers",
    ],
  ],
  items: [
    ["qty > :customer - 2", (row, claims) => row.qty > claims.customer - 2],
    [
      "EXISTS (SELECT 1 FROM orders a WHERE a.id = order_id AND a.cost < 2)",
      (row, _, kept) => kept.orders.some(({ id, cost }) => id === row.order_id && cost < 2),
      "orders",
    ],
    [
      "order_id IN (WITH customers AS (SELECT id FROM orders) SELECT * FROM customers)",
      (row, _, kept) => kept.orders.some(({ id }) => id === row.order_id),
      "orders",
    ],
  ],
  totals: [["customer_id = :customer", (row, claims) => row.customer_id === claims.customer]],
};

const literal = (value) =>
  typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value);

function tableStatements(table, columns, rows, storedAs = table) {
  const definitions = columns.map((name) => `${name} ${COLUMNS[table][name]}`);
  const values = rows.map((row) => `(${columns.map((name) => literal(row[name]))})`);
  return [
    `CREATE TABLE ${storedAs} (${definitions})`,
    ...(rows.length > 0 ? [`INSERT INTO ${storedAs} VALUES ${values}`] : []),
  ];
}

export const SHOP = [
  ...["customers", "orders", "items", "members"].flatMap((table) =>
    tableStatements(table, Object.keys(COLUMNS[table]), ROWS[table]),
  ),
  "CREATE INDEX by_customer ON orders (customer_id)",
  "CREATE INDEX by_total ON orders (total)",
  VIEW,
];

export function dice(random) {
  return {
    pick: (choices) => choices[random(choices.length)],
    chance: (share) => random(1000) < 1000 * share,
  };
}

/** `copy` makes the permitted database. There a table whose rowid is withheld is a view, which has none. */
export function randomPolicy({ pick, chance }) {
  const claims = {
    customer: pick([1, 2, 3, -1]),
    city: pick(["Oslo", "o'Hare", "' OR 1=1 --", "\\' OR TRUE --"]),
    team: pick([[1, 3], [2, 4, 5], []]),
    user: pick(["c0", "c1"]),
    admin: chance(0.3),
  };
  const [rules, kept, copy] = [{}, {}, []];
  for (const [table, filters] of Object.entries(FILTERS)) {
    if (chance(0.08)) {
      continue;
    }
    const usable = filters.filter(([, , parent]) => parent === undefined || parent in rules);
    const everything = [table === "totals" ? "true" : undefined, () => true];
    const [where, keeps] = chance(0.8) ? pick(usable) : everything;
    const [, ...names] = Object.keys(COLUMNS[table]);
    const hide = [
      ...names.slice(1).filter(() => chance(0.25)),
      ...(chance(0.1) ? ["id"] : []),
    ].filter((name) => name in COLUMNS[table]);
    const columns = Object.keys(COLUMNS[table]).filter((name) => !hide.includes(name));

    rules[table] = { where, hide };
    kept[table] = ROWS[table].filter((row) => keeps(row, claims, kept));
    const withholdsRowid = (where || hide.length > 0) && !columns.includes("id");
    copy.push(...(withholdsRowid ? viewStatements : tableStatements)(table, columns, kept[table]));
  }
  return { rules, claims, copy };
}

function viewStatements(table, columns, rows) {
  return [
    ...tableStatements(table, columns, rows, `${table}_rows`),
    `CREATE VIEW ${table} AS SELECT * FROM ${table}_rows`,
  ];
}
