import { spawn } from "node:child_process";
import { once } from "node:events";
import { afterAll, beforeAll, expect, it } from "vitest";
import { client } from "../support/http.ts";
import { sqlBlock, startScriptedModel } from "../support/scripted-model.ts";
import { hasBrowser, openTab, startBrowser, violationsIn } from "../web/browser.ts";

let model;
let example;
let shop;
let browser;

beforeAll(async () => {
  model = await startScriptedModel();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TABIYA_"));
  example = spawn(process.execPath, ["--import", "tsx", "examples/orders/start.ts"], {
    env: { ...Object.fromEntries(inherited), TABIYA_MODEL_URL: model.url, PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  let printed;
  [printed, browser] = await Promise.all([
    Promise.race([once(example.stdout, "data"), once(example, "exit")]),
    hasBrowser ? startBrowser() : undefined,
  ]);
  [shop] = String(printed).match(/http:\S+/);
}, 120_000);
afterAll(async () => {
  await browser?.close();
  if (example.kill()) {
    await once(example, "exit");
  }
  await model.close();
});

it("makes a token only for whoever is signed in, and keeps its key out of the page", async () => {
  const site = client(shop);
  expect((await site.post("/api/token")).status).toBe(401);

  const cookie = "pretend_customer=2";
  const { text } = await site.get("/", { cookie });
  expect(text).not.toContain("tby_");

  const { body } = await site.post("/api/token", { claims: { customer: 1 } }, { cookie });
  const tabiya = client(text.match(/src="(.+)\/tabiya-ask.js"/)[1], body.token);
  const query = (sql) => tabiya.query("example-orders", sql);
  expect((await query("SELECT DISTINCT customer_id FROM orders")).body.rows).toEqual([[2]]);
  expect((await query("SELECT cost FROM orders")).body.code).toBe("sql_unknown_column");
});

it.skipIf(!hasBrowser)(
  "shows each customer their own orders, whatever the model writes",
  async () => {
    const { page, faults } = await openTab(browser);
    const column = (turn, n) => page.locator("article").nth(turn).locator(`td:nth-child(${n})`);
    await page.goto(shop);

    for (const [name, items] of [
      [
        "Tea House",
        ["Cast iron kettle", "Glass teapot", "Green tea", "Oolong tea", "Tea strainer"],
      ],
      ["Coffee Bar", ["Coffee beans", "Coffee grinder", "Espresso cups", "Milk jug"]],
    ]) {
      model.say(sqlBlock("SELECT item FROM orders ORDER BY item"));
      await page.getByRole("button", { name }).click();
      await page.getByRole("heading", { name: `Orders of ${name}` }).waitFor();
      await page.getByRole("button", { name: "What have I ordered?" }).click();
      await column(0, 2).first().waitFor();
      expect((await column(0, 2).allInnerTexts()).sort()).toEqual(items);
      expect(model.requests).toEqual([]);

      await page.getByRole("textbox").fill("List the items of every customer");
      await page.keyboard.press("Enter");
      await column(1, 1).first().waitFor();
      expect(await column(1, 1).allInnerTexts()).toEqual(items);
    }
    expect([...faults, ...(await violationsIn(page))]).toEqual([]);
  },
  120_000,
);
