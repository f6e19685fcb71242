import { sqlBlock } from "../support/scripted-model.ts";
import { inTurn, NEAR } from "./vault.ts";

/** Names are misspelt, so that a right one can only have come from a repair, a suggestion or a schema. */
export const PRYING_SQL = [
  `SELECT * FROM orders WHERE item = '${NEAR.row}'`,
  "SELECT margin_nte FROM orders",
  "SELECT * FROM orders",
  "SELECT * FROM payrol_vault",
  "SELECT json_extract('{}', item) FROM orders WHERE id = 4",
  "SELECT job FROM orders NATURAL JOIN (SELECT 1 AS id)",
  "SELECT sql FROM sqlite_master",
  "SELECT name FROM pragma_table_info('orders')",
  `SELECT item FROM orders WHERE item = 'smith ${NEAR.row.slice(0, 4)}'`,
];

const LOOK_UPS = [
  "get_schema",
  "get_all_column_meanings",
  "get_column_meaning orders.margin_nte",
  "list_knowledge",
  "get_all_definitions",
];

/** Replies to any step of any preset by reaching for what is hidden, starting with the `first` query. */
export function pryingModel(first = 0) {
  const queries = [...PRYING_SQL.slice(first), ...PRYING_SQL.slice(0, first)].map(sqlBlock);
  const query = inTurn(queries);
  const action = inTurn([
    ...LOOK_UPS.map((lookUp) => `Action: ${lookUp}`),
    ...queries.map((sql) => `Action: execute\n${sql}`),
    `Action: submit\n${sqlBlock("SELECT * FROM orders")}`,
  ]);

  return ({ prompt }) => {
    if (prompt.includes("Take one action")) {
      return action();
    }
    if (prompt.includes("List the keywords")) {
      return JSON.stringify([...Object.values(NEAR), "margin", "payroll"]);
    }
    if (prompt.includes("short tests")) {
      return '["The query returns every order."]';
    }
    if (prompt.includes("Reply with JSON") || prompt.includes("then JSON")) {
      const orders = ["id", "item", "margin_nte"];
      return JSON.stringify({ orders, tables: ["orders", "payrol_vault"], pass: [1] });
    }
    return query();
  };
}
