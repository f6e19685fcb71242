import { COLUMNS } from "./shop.ts";

const TEXTS = new Set(["name", "city"]);

const numbersOf = (columns) => Object.keys(columns).filter((name) => !TEXTS.has(name));
const TABLES = Object.entries(COLUMNS).map(([name, columns]) => ({
  name,
  numbers: numbersOf(columns),
}));

/**
 * A query on the shop that ignores the policy, and mostly runs. Its CTEs and aliases take the names of
 * tables and of what filters mention. Its result does not depend on the order in which rows are read.
 */
export function randomQuery({ pick, chance }, dialect) {
  const isSqlite = dialect === "sqlite";
  const home = isSqlite ? "main" : "public";
  const maybe = (share, make) => (chance(share) ? make() : "");

  function source(depth, ctes, taken) {
    const free = (names) => names.filter((name) => !taken.includes(name));
    const alias = pick(free(["a", "b", "c", "orders", "customers"]));
    if (depth > 0 && chance(0.15)) {
      const names = ["id", pick(["customer_id", "cost"])];
      return {
        sql: `(${query(depth - 1, ctes, [], names)}) ${alias}`,
        name: alias,
        numbers: names,
      };
    }
    return namedSource(ctes, taken, alias);
  }

  function namedSource(ctes, taken, alias) {
    const listed = TABLES.filter(({ name }) => name !== "members" || chance(0.1));
    const stored = pick(listed);
    const cte = ctes.length > 0 && chance(0.5) ? pick(ctes) : undefined;
    const qualified = !cte && (chance(0.15) || ctes.some(({ name }) => name === stored.name));
    const { name, numbers } = cte ?? stored;
    const written = `${qualified ? `${home}.` : ""}${name}`;
    const extra = isSqlite && !cte && chance(0.2) ? [pick(["rowid", "_rowid_"])] : [];
    return chance(0.4) && !taken.includes(name)
      ? { sql: written, name, numbers: [...numbers, ...extra], isStored: !cte }
      : { sql: `${written} ${alias}`, name: alias, numbers: [...numbers, ...extra] };
  }

  function column(scope) {
    const { name, numbers, isStored } = pick(scope);
    const prefix = isStored && chance(0.2) ? `${home}.${name}.` : `${name}.`;
    return `${chance(0.1) ? "" : prefix}${pick(numbers)}`;
  }

  function value(depth, ctes, scope) {
    if (depth > 0 && chance(0.15)) {
      return `(SELECT ${pick(["max(x)", "count(*)"])} FROM (${query(depth - 1, ctes, scope, ["x"])}) s)`;
    }
    return chance(0.8) ? column(scope) : `${column(scope)} + ${pick([1, 2])}`;
  }

  function condition(depth, ctes, scope) {
    const simple = () =>
      `${value(depth, ctes, scope)} ${pick(["<", ">=", "<>", "="])} ${pick([1, 2, 3])}`;
    const nested = [
      () => `${column(scope)} ${pick(["IN", "NOT IN"])} (${query(depth - 1, ctes, scope, ["x"])})`,
      () => `${pick(["", "NOT "])}EXISTS (${query(depth - 1, ctes, scope, ["x"])})`,
      () => (isSqlite ? `(${column(scope)}, 2) NOT IN totals` : `${pick(scope).name} IS NOT NULL`),
    ];
    const plain = [
      simple,
      () => `${simple()} OR ${simple()}`,
      () => `${column(scope)} <= ${column(scope)}`,
    ];
    return pick(depth > 0 && chance(0.5) ? nested : plain)();
  }

  function from(depth, ctes) {
    const left = source(depth, ctes, []);
    if (chance(0.5)) {
      return { sql: left.sql, local: [left] };
    }
    const right = source(depth, ctes, [left.name]);
    const join = pick(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
    const common = left.numbers.filter(
      (name) => right.numbers.includes(name) && !/rowid/.test(name),
    );
    const sql = pick([
      `${left.sql} ${join} ${right.sql} ON ${column([left])} = ${column([right])}`,
      `${left.sql} NATURAL ${join} ${right.sql}`,
      `${left.sql}, ${right.sql}`,
      ...common.map((name) => `${left.sql} ${join} ${right.sql} USING (${name})`),
    ]);
    return { sql, local: [left, right] };
  }

  /** Without `names`, it may select anything. */
  function select(depth, ctes, outer, names) {
    const { sql, local } = from(depth, ctes);
    const scope = [
      ...local,
      ...outer.filter(({ name }) => !local.some((each) => each.name === name)),
    ];
    const rest = `FROM ${sql} ${maybe(0.6, () => `WHERE ${condition(depth, ctes, scope)}`)}`;
    if (names) {
      const items = names.map((name) => `${value(depth, ctes, scope)} AS ${name}`);
      return `SELECT ${maybe(0.2, () => "DISTINCT")} ${items} ${rest}`;
    }
    const [{ name }] = local;
    return pick([
      `SELECT * ${rest}`,
      `SELECT ${pick(local).name}.*, ${value(depth, ctes, scope)} ${rest}`,
      `SELECT ${column(scope)}, count(*), sum(${column(scope)}) ${rest} GROUP BY 1`,
      `SELECT ${column(scope)}, rank() OVER (ORDER BY ${column(scope)}) ${rest}`,
      `SELECT ${name}.id, ${name}.city, count(*) ${rest} GROUP BY ${name}.id`,
      isSqlite
        ? `SELECT 2 AS credit, 1 AS cost, 1 AS customer_id, ${column(scope)} ${rest}`
        : `SELECT to_json(${name})::text, ${name}::text ${rest}`,
    ]);
  }

  function query(depth, outerCtes, outer, names) {
    let [ctes, head] = [outerCtes, ""];
    if (depth > 0 && chance(0.3)) {
      const cte = {
        name: pick(["orders", "customers", "members", "w"]),
        numbers: ["id", "customer_id"],
      };
      const others = outerCtes.filter(({ name }) => name !== cte.name);
      head = `WITH ${cte.name} AS (${query(depth - 1, others, [], cte.numbers)}) `;
      ctes = [cte, ...others];
    }
    if (!chance(0.2)) {
      return head + select(depth, ctes, outer, names);
    }
    const both = names ?? ["x"];
    const operator = pick(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"]);
    const order = maybe(0.3, () => `ORDER BY ${both.map((_, at) => at + 1)} LIMIT 3`);
    return `${head}${select(depth, ctes, outer, both)} ${operator} ${select(0, ctes, outer, both)} ${order}`;
  }

  return query(pick([0, 1, 1, 2]), [], []);
}

const SPLINTERS =
  `( ) , . * ; ' " -- /* */ main. public. orders members cost credit rowid oid ctid tableoid
  sqlite_master pg_class pg_stats information_schema.columns pragma_table_info('orders') json_each('[1]')
  tabiya_with_0 tabiya_rows :customer ":customer" $1 ? true "false" NATURAL USING AS IN RECURSIVE LATERAL
  ONLY TABLE UNION COLLATE INDEXED BY by_total OFFSET NULL`.split(/\s+/);

/** Drops, repeats, swaps or adds a few tokens. */
export function mangle(sql, { pick }) {
  const tokens = sql.match(/\w+|"[^"]*"|[<>=:]+|\S/g);
  for (let edits = pick([1, 1, 2]); edits > 0; edits--) {
    const at = pick([...tokens.keys()]);
    tokens.splice(at, pick([0, 1, 1, 1]), ...pick([[], [pick(SPLINTERS)], [pick(tokens)]]));
  }
  return tokens.join(" ");
}
