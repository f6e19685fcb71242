import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blobBytes, grouped } from "../../web/result/cells.ts";
import { planChart } from "../../web/result/chart-plan.ts";
import { sortedRows } from "../../web/result/sort.ts";

/** `header` is as in "city:text total:real". */
const result = (header, rows, truncated = false) => ({
  columns: header.split(" ").map((column) => {
    const [name, type] = column.split(":");
    return { name, type };
  }),
  rows,
  truncated,
});

const rowsOf = (length, row) => Array.from({ length }, (_, index) => row(index + 1));

function summary(plan) {
  if (plan === undefined || plan.kind === "number") {
    return plan?.value;
  }
  return `${plan.kind}: ${plan.series.map(({ name }) => name).join(", ")} by ${plan.along}`;
}

describe("the chart for a result", () => {
  const named = (length) => rowsOf(length, (n) => [`c${n}`, n]);
  const months = rowsOf(4, (n) => [`2025-0${n}`, n]);
  const inTwoCities = months.flatMap(([month, n]) =>
    ["Oslo", null].map((city) => [month, city, n]),
  );

  it.each([
    ["a count", "n:integer", [[1234567]], "1,234,567"],
    ["a big integer", "n:bigint", [["9007199254740993"]], "9,007,199,254,740,993"],
    ["a year", "max(year):integer", [[2024]], "2024"],
    ["an id", "customerId:integer", [[10432]], "10432"],
    ["a sum of nothing", "total:null", [[null]], undefined],
    ["one name", "name:text", [["Ada"]], undefined],
    ["no rows", "city:text n:integer", [], undefined],
    ["figures by name", "city:text n:integer", named(3), "bar: n by city"],
    ["too many names", "city:text n:integer", named(31), undefined],
    ["repeated names", "city:text n:integer", [...named(2), ...named(2)], undefined],
    ["names and ids", "city:text zip_code:integer", named(3), undefined],
    ["a rate", "city:text sales_per_year:real", named(3), "bar: sales_per_year by city"],
    ["months", "month:text n:integer", months, "line: n by month"],
    ["two months", "month:text n:integer", months.slice(2), "bar: n by month"],
    ["years", "year:integer n:real", rowsOf(3, (n) => [2020 + n, n]), "line: n by year"],
    ["codes like years", "pin:text n:real", rowsOf(3, (n) => [`202${n}`, n]), "bar: n by pin"],
    ["months by city", "month:text city:text n:real", inTwoCities, "line: Oslo, NULL by month"],
    ["a distribution", "rating:integer n:integer", rowsOf(5, (n) => [n, 9]), "bar: n by rating"],
    ["pairs", "price:real cost:real", rowsOf(9, (n) => [n / 2, n]), "scatter: cost by price"],
    ["like scales", "a:text x:real y:real", rowsOf(3, (n) => [n, n, 2 * n]), "bar: x, y by a"],
    ["unlike scales", "a:text x:real y:real", rowsOf(3, (n) => [n, n, 99 * n]), "bar: y by a"],
    ["infinity", "city:text n:real", [...named(2), ["far", "Infinity"]], undefined],
    ["beyond a double", "city:text n:bigint", [...named(2), ["x", "9007199254740993"]], undefined],
  ])("suits %s", (_, header, rows, expected) => {
    expect(summary(planChart(result(header, rows)))).toBe(expected);
  });

  it("is none when the result was cut", () => {
    expect(planChart(result("city:text n:integer", named(3), true))).toBeUndefined();
  });

  it("puts time in order and to scale, leaves a gap for NULL, and keeps exact figures", () => {
    const rows = [
      ["2025-01-05", "0.12345678901234567890"],
      ["2025-01-01", 1],
      ["2025-01-02", null],
    ];
    const { points } = planChart(result("day:date n:decimal", rows)).series[0];
    expect(points.map(({ x }) => (x - points[0].x) / 86_400_000)).toEqual([0, 1, 4]);
    expect(points[1].y).toBeNull();
    expect(points[2].exact).toBe("0.12345678901234567890");
  });
});

describe("sorting", () => {
  const sorted = (type, cells, direction = "ascending") => {
    const rows = cells.map((cell) => [cell]);
    return sortedRows(result(`a:${type}`, rows), { column: 0, direction }).flat();
  };

  it.each([
    ["decimal", ["-0.10000000000000000001", -0.1, 0.1, "0.10000000000000000001", null]],
    ["real", ["-Infinity", -1e300, 1e-7, 2, 10, "Infinity", "NaN", null]],
    ["mixed", [-5, 3, "9007199254740993", "apple", "Pear", null]],
    ["text", ["", "item 2", "item 10", "Zoe"]],
    ["timestamp", ["2025-01-01T10:00:00.25", "2025-01-01T10:00:00.5"]],
    ["boolean", [false, true, null]],
  ])("orders a %s column", (type, cells) => {
    expect(sorted(type, cells.toReversed())).toEqual(cells);
  });

  it("keeps NULL last when descending", () => {
    expect(sorted("integer", [null, 1, 2], "descending")).toEqual([2, 1, null]);
  });

  it("orders neighbouring 64-bit integers as BigInt does", () => {
    const asCell = (n) => (Number.isSafeInteger(Number(n)) ? Number(n) : String(n));
    const centre = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n), fc.constant(2n ** 53n));
    const property = fc.property(centre, fc.array(fc.bigInt(-9n, 9n)), (middle, offsets) => {
      const values = offsets.map((offset) => middle + offset);
      const expected = values.toSorted((a, b) => Number(a - b));
      expect(sorted("bigint", values.map(asCell))).toEqual(expected.map(asCell));
    });
    fc.assert(property, { seed: 1 });
  });
});

it("groups digits without changing any", () => {
  const cells = [-1234.56789, 999, 1e21, 1.5e-7, "Infinity"];
  expect(cells.map(grouped)).toEqual(["-1,234.56789", "999", "1e+21", "1.5e-7", "Infinity"]);
});

it("tells a blob's size", () => {
  const sizes = [0, 1, 2, 3, 4];
  expect(sizes.map((size) => blobBytes(Buffer.alloc(size).toString("base64")))).toEqual(sizes);
});
