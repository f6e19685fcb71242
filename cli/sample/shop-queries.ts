/** The sample shop's verified queries. */
export const SHOP_QUERIES = [
  {
    question: "What was the revenue in each month?",
    sql: `SELECT strftime('%Y-%m', o.ordered_at) AS month,
  round(sum(i.quantity * i.unit_price * (1 - i."discount (%)" / 100.0)), 2) AS revenue
FROM orders AS o
JOIN order_items AS i ON i.order_id = o.id
WHERE lower(o.status) <> 'cancelled'
GROUP BY month
ORDER BY month`,
  },
  {
    question: "Which five products sold the most units?",
    sql: `SELECT p.name AS product, sum(i.quantity) AS units
FROM order_items AS i
JOIN orders AS o ON o.id = i.order_id
JOIN products AS p ON p.id = i.product_id
WHERE lower(o.status) <> 'cancelled'
GROUP BY p.id
ORDER BY units DESC
LIMIT 5`,
  },
];
