import { describe, expect, test } from "vitest";
import { readMessage, turnsInPlay } from "../../../agents/dialogue/turns.ts";
import { SHOP_SCHEMA } from "../../support/shop-schema.ts";

const BRAZIL = {
  question: "Which customers live in Brazil?",
  sql: "SELECT name FROM customers WHERE country = 'Brazil'",
};
const STAFF = { question: "How many employees are there?", sql: "SELECT count(*) FROM employees" };

const inPlay = (text, history, schema = SHOP_SCHEMA) => turnsInPlay({ text, history }, schema);

describe("turnsInPlay", () => {
  test.each([
    "And in Chile?",
    "Which customers live in Chile?",
    "What about employees?",
    "Show the state as well",
    "Which products did they buy?",
    "Show the orders",
    "How many?",
    "Count per state",
    "Who bought the most products?",
    "Which products sell best in Brazil?",
    "Show the number of products for each",
    "employees",
    "その中で employees は何人ですか",
    "¿Y cuántos products compraron?",
    "Wie viele employees betreuen sie?",
  ])("keeps the turn before: %s", (text) => {
    expect(inPlay(text, [BRAZIL])).toEqual([BRAZIL]);
  });

  test.each([
    "How many employees are there?",
    "What is the average salary of employees hired this year?",
    "List all products",
    "How many orders do we have?",
    "New question: which customers live in Chile?",
  ])("starts clean: %s", (text) => {
    expect(inPlay(text, [BRAZIL])).toEqual([]);
  });

  test("a follow-up gets its own topic, and an older one only by going back to it", () => {
    expect(inPlay("And their salaries?", [BRAZIL, STAFF])).toEqual([STAFF]);
    expect(inPlay("Back to those customers: how many?", [BRAZIL, STAFF])).toEqual([BRAZIL, STAFF]);
  });

  test("an object that was created stays within reach", () => {
    const made = { question: "Save that", sql: "CREATE VIEW shortlist AS SELECT * FROM customers" };
    const view = { ...SHOP_SCHEMA.tables[0], name: "shortlist" };
    const schema = { ...SHOP_SCHEMA, tables: [...SHOP_SCHEMA.tables, view] };
    expect(inPlay("How many rows are in the shortlist?", [made, STAFF], schema)).toContain(made);
    expect(inPlay("Query the view that I made", [made, STAFF], schema)).toContain(made);
  });

  test("a long conversation keeps its first and last turns, and a huge turn only itself", () => {
    const more = Array.from({ length: 40 }, (_, at) => ({
      ...BRAZIL,
      question: `And in ${1950 + at}?`,
    }));
    expect(inPlay("Sort them", [BRAZIL, ...more])).toEqual([BRAZIL, ...more.slice(-3)]);
    const huge = { ...BRAZIL, sql: BRAZIL.sql + " OR 1".repeat(2_000) };
    expect(inPlay("Sort them", [BRAZIL, huge])).toEqual([huge]);
  });
});

describe("readMessage", () => {
  const options = ["John Smith (customers.name)", "Jane Smith (customers.name)"];
  const pending = {
    question: { text: "What did Smith buy?", evidence: "In euros." },
    asked: `Which "Smith" do you mean?\n1. ${options[0]}\n2. ${options[1]}`,
    clarification: { about: "value", term: "Smith", options },
  };
  const read = (text) => readMessage({ text, history: [BRAZIL] }, pending);

  test.each([
    "2",
    " 2. ",
    "#2",
    "２番",
    "option 2",
    "the second one",
    "jane",
    "Jane Smith",
    options[1],
  ])("picks an option: %s", (text) => {
    expect(read(text)).toEqual({
      ...pending.question,
      history: [BRAZIL],
      clarified: [
        { about: "value", term: "Smith", asked: 'Which "Smith" do you mean?', reply: options[1] },
      ],
    });
  });

  test.each([
    "7",
    "both",
    "Customers with over 5 orders",
    "who spent over 100",
    "Maybe the one who lives in Ohio?",
    "Show me both",
    "Delete the one in Ohio",
    "オハイオの人です",
  ])("takes free words: %s", (text) => {
    expect(read(text).clarified[0].reply).toBe(text);
  });

  test.each([
    "How many employees are there?",
    "List all products",
    "Count the orders",
    "Delete order 2",
    "Are there any orders from Chile",
    "Which customers bought both tea and milk?",
    "How many of them are in Brazil?",
    "Top 5 products by revenue",
    "Revenue by country",
    "Sales figures for 2023?",
    "Never mind, total sales by month",
    "従業員は何人いますか",
    "¿Cuántos empleados hay en total?",
  ])("sees a new question: %s", (text) => {
    expect(read(text)).toEqual({ text, history: [BRAZIL] });
  });

  test.each(["Top 10% by spend", "Total spend over 100", "Add up their orders", "Over 5 orders?"])(
    "takes as a term's meaning: %s",
    (text) => {
      const clarification = { about: "term", term: "loyal", options: [] };
      const { clarified } = readMessage({ text, history: [] }, { ...pending, clarification });
      expect(clarified[0].reply).toBe(text);
    },
  );

  test("the same question again is not asked about twice", () => {
    expect(read("what did Smith buy").clarified).toMatchObject([{ reply: "No preference." }]);
  });
});
