import { describe, expect, test } from "vitest";
import { clarifyQuestion, clarifyReading } from "../../../agents/clarifier/clarify.ts";
import { SHOP_SCHEMA } from "../../support/shop-schema.ts";

/** It has no models, so a step that called one would throw. */
const contextFor = (
  text,
  { mentions = [], entries = [], clarifications = 1, schema = SHOP_SCHEMA, ...question } = {},
) => ({
  question: { text, history: [], ...question },
  database: { schema },
  briefing: { mentions, columns: [], knowledge: { entries, missing: [] } },
  allowance: { clarifications },
});

const asked = async (text, more) =>
  (await clarifyQuestion.run({ pool: [] }, contextFor(text, more)))?.ending?.clarification;

describe("an undefined term", () => {
  test.each([
    ["How many loyal customers are there?", "loyal customers"],
    ["List the customers who are at-risk", "at-risk"],
    ["Show high-value orders", "high-value orders"],
    ["What is the churn rate by state?", "churn rate"],
    ["What is our ARR?", "ARR"],
    ["How many active customers do we have?", "active customers"],
    ["Which orders are considered bulky?", "bulky"],
    ["Which are our Platinum Accounts?", "Platinum Accounts"],
    ["How many Cold Leads came in last week?", "Cold Leads"],
    ["List the Anchor Products by price", "Anchor Products"],
    ["Good morning, how many loyal customers are there?", "loyal customers"],
    ["Create a view called Regulars of the loyal customers", "loyal customers"],
    ["Mark the risky orders as urgent", "risky orders"],
    ["Delete the inactive customers", "inactive customers"],
  ])("%s", async (text, term) => {
    expect(await asked(text)).toMatchObject({ about: "term", term });
  });

  test("comes with the figures that it might rest on", async () => {
    expect((await asked("List the loyal customers")).options).toEqual(["orders.amount"]);
  });

  test("comes with no figures that have nothing to do with it", async () => {
    expect((await asked("What is the churn rate of customers?")).options).toEqual([]);
  });

  test("is not settled by an earlier word that only holds it", async () => {
    const history = [{ question: "List the inactive customers", sql: "SELECT 1" }];
    expect((await asked("And the active customers?", { history })).term).toBe("active customers");
  });

  const [customers, ...others] = SHOP_SCHEMA.tables;
  const columns = [{ name: "a12", type: "REAL", description: "unemployment rate 1995" }];
  const described = { ...SHOP_SCHEMA, tables: [{ ...customers, columns }, ...others] };

  test.each([
    ["What is the unemployment ratio of each state?", { schema: described }],
    ["List the albums by Zzz Top"],
    ["How many Foo Fighters albums are there?"],
    ["What is the phone number of Nancy Edwards?"],
    ["List the Rolling Stones"],
    ["Show the orders from Acme Products"],
    ["How many customers are in the United States?"],
    ["Which are our Platinum Accounts?", { mentions: [{ text: "Platinum", matches: [] }] }],
    ["Good morning, how many customers are there?"],
    ["Ok good, now show the orders"],
    ["That looks weird. Show the orders again"],
    ["Is it safe to delete the order 2?"],
    ["Add a vip flag to the customers"],
    ["Add a column for the loyalty score to the customers"],
    ["Please create a covering index for the orders"],
    ["Mark the order 7 as urgent"],
    ["Who are the most loyal customers?"],
    ["List the loyal customers (five orders or more)"],
    ["List the loyal customers with over 5 orders"],
    ["Who bought Bad Blood?"],
    ["What is the growth rate of orders?"],
    ["List the loyal customers", { evidence: "Loyal means five orders." }],
    [
      "List the loyal customers",
      { entries: [{ name: "Loyalty", synonyms: ["loyal"], definition: "x" }] },
    ],
    ["List the premium products", { mentions: [{ text: "premium", matches: [] }] }],
    ["List the loyal customers", { clarified: [{ term: "loyal customers", reply: "Skip" }] }],
  ])("is not asked about: %s %j", async (text, more) => {
    expect(await asked(text, more)).toBeUndefined();
  });
});

describe("a value", () => {
  const mention = (text, score, ...places) => ({
    mentions: [
      {
        text,
        matches: places.map(([table, column, value = text]) => ({ table, column, value, score })),
      },
    ],
  });
  const georgia = mention("Georgia", 1, ["customers", "state"], ["customers", "first_name"]);
  const brazil = mention("Brazil", 1, ["customers", "country"], ["orders", "billing_country"]);
  const smith = mention(
    "Smith",
    0.7,
    ["customers", "name", "John Smith"],
    ["customers", "name", "Jane Smith"],
  );

  test("is asked about when it could be several things", async () => {
    expect((await asked("Orders for Georgia", georgia)).options).toEqual([
      "Georgia (customers.state)",
      "Georgia (customers.first_name)",
    ]);
    expect((await asked("What did Smith buy?", smith)).options).toHaveLength(2);
    expect((await asked("Add an order for Smith", smith)).options).toHaveLength(2);
    const history = [{ question: "What did Goldsmith buy?", sql: "SELECT 1" }];
    expect((await asked("What did Smith buy?", { ...smith, history })).options).toHaveLength(2);
  });

  test.each([
    ["Orders for the state of Georgia", georgia],
    ["Total sales in Brazil", brazil],
    ["Add a customer called Smith", smith],
    ["Add Smith as a new customer", smith],
    ["Rename customer 3 to Smith", smith],
    ["And for Smith?", { ...smith, history: [{ question: "Jane Smithの注文", sql: "SELECT 1" }] }],
    ["Which names contain Smith?", smith],
    ["How many Smith customers are there?", smith],
    [
      "Sales in May",
      mention("May", 0.7, ["customers", "name", "Al May"], ["customers", "name", "Bo May"]),
    ],
    ["Sales of Ada", mention("Ada", 1, ["customers", "name"], ["orders", "billing_country"])],
  ])("is not asked about: %s", async (text, more) => {
    expect(await asked(text, more)).toBeUndefined();
  });
});

describe("candidates that disagree", () => {
  const LIST = "SELECT avg(list_price) FROM products";
  const SALE = "SELECT avg(sale_price) FROM products";
  const ranked = (key) => `SELECT customer_id, ${key} AS n FROM orders GROUP BY 1 ORDER BY n DESC`;

  function vote(text, votes, more) {
    const pool = Object.entries(votes).map(([sql, weight]) => ({
      weight,
      candidate: { stage: "ran", sql, summary: { rowCount: 1, ordered: sql, unordered: sql } },
    }));
    return clarifyReading.run({ pool, candidate: pool[0].candidate }, contextFor(text, more));
  }

  test("on which column a word means", async () => {
    const { ending } = await vote("What is the average price?", { [LIST]: 2, [SALE]: 2 });
    expect(ending.message).toBe(
      'What do you mean by "price"?\n1. products.list_price\n2. products.sale_price',
    );
  });

  test("on what to rank by", async () => {
    const votes = { [ranked("sum(amount)")]: 2, [ranked("count(*)")]: 1 };
    expect((await vote("Who are our best customers?", votes)).ending.clarification).toEqual({
      about: "reading",
      term: "best customers",
      options: ["total orders.amount", "number of records"],
    });
  });

  test("become an assumption when nothing may be asked", async () => {
    const state = await vote("The average price", { [SALE]: 2, [LIST]: 2 }, { clarifications: 0 });
    expect(state.assumptions).toEqual([
      '"price" was taken to mean products.sale_price, not products.list_price.',
    ]);
  });

  test("are not asked about once the reply has been learnt", async () => {
    const entries = [{ name: "price", definition: "products.list_price" }];
    expect(await vote("The average price", { [LIST]: 2, [SALE]: 2 }, { entries })).toBeNull();
  });

  test("are left to the vote when it is clear, the question says which, or one is a slip", async () => {
    expect(await vote("What is the average price?", { [LIST]: 4, [SALE]: 1 })).toBeNull();
    expect(await vote("What is the average list price?", { [LIST]: 2, [SALE]: 2 })).toBeNull();
    expect(await vote("The average price", { [LIST]: 1, [`${LIST} WHERE id > 1`]: 1 })).toBeNull();
  });
});
