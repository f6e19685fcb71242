import { describe, expect, it } from "vitest";
import { DAY_MS, dayOf } from "../../../durable-objects/meter/days.ts";
import { DEFAULT_LIMITS } from "../../../durable-objects/meter/limits.ts";
import { LEASE_MS, Places } from "../../../durable-objects/meter/places.ts";
import { Rates } from "../../../durable-objects/meter/rates.ts";
import { spendersOf } from "../../../durable-objects/meter/spenders.ts";
import { Spending } from "../../../durable-objects/meter/spending.ts";

const TENANT = spendersOf({ tenant: "t" }, DEFAULT_LIMITS);
const USER = spendersOf({ tenant: "t", user: { subject: "ann", claims: {} } }, DEFAULT_LIMITS);

describe("the default rates", () => {
  const admitted = (rates, spenders, times) =>
    times.filter((time) => rates.take(spenders, time) === undefined).length;

  it("admit 100 requests a second for as long as they come, and no more", () => {
    const every = (ms) => Array.from({ length: 60_000 / ms }, (_, index) => index * ms);
    expect(admitted(new Rates(), TENANT, every(10))).toBe(6_000);
    expect(admitted(new Rates(), TENANT, every(5))).toBeLessThanOrEqual(6_000 + 500);
  });

  it("admit a user's burst of 60, and charge the tenant nothing for the rest", () => {
    const rates = new Rates();
    expect(admitted(rates, USER, Array(1_000).fill(0))).toBe(60);
    expect(admitted(rates, TENANT, Array(1_000).fill(0))).toBe(500 - 60);
  });

  it("admit a request after the wait that they name", () => {
    const rates = new Rates();
    admitted(rates, USER, Array(60).fill(0));
    const { retryAfterSeconds } = rates.take(USER, 0);
    expect(rates.take(USER, retryAfterSeconds * 1000)).toBeUndefined();
  });
});

it("frees the place of a request that crashed", () => {
  const places = new Places();
  places.take("request", { work: { kind: "run", id: "run" }, spenders: ["tenant"] }, 0);
  expect(places.count("run", "tenant", LEASE_MS - 1)).toBe(1);
  expect(places.count("run", "tenant", LEASE_MS)).toBe(0);
});

describe("spending", () => {
  const totals = (time, tokens) => ({ day: dayOf(time), totals: [{ spender: "a", tokens }] });

  it("counts a charge before it is stored, and once after", async () => {
    const spending = new Spending();
    await spending.load(0, async () => totals(0, 5));
    const added = spending.add(["a"], 3, Promise.resolve(totals(0, 8)));
    expect(spending.of("a")).toBe(8);
    await added;
    expect([spending.of("a"), spending.of("b")]).toEqual([8, 0]);
  });

  it("starts again at midnight, whatever yesterday still reports", async () => {
    const spending = new Spending();
    await spending.load(DAY_MS - 1, async () => totals(0, 5));
    await spending.load(DAY_MS, async () => totals(DAY_MS, 0));
    await spending.add(["a"], 3, Promise.resolve(totals(0, 8)));
    expect(spending.of("a")).toBe(0);
  });

  it("reads the ledger again after a failure", async () => {
    const spending = new Spending();
    await expect(spending.load(0, () => Promise.reject(new Error("Down.")))).rejects.toThrow();
    await spending.load(0, async () => totals(0, 5));
    expect(spending.of("a")).toBe(5);
  });
});
