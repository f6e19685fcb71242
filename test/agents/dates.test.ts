import { expect, it } from "vitest";
import { dependsOnDate, isDated, today } from "../../agents/recall/dates.ts";

it("begins a day at local midnight", () => {
  const newYearsEve = new Date("2025-12-31T23:30:00Z");
  expect(today(newYearsEve, "Asia/Tokyo").date).toBe("2026-01-01");
  expect(today(newYearsEve, "UTC").date).toBe("2025-12-31");
  expect(today(new Date("2025-12-31T14:59:59Z"), "Asia/Tokyo").date).toBe("2025-12-31");
});

it.each([
  ["Sales last month?", "SELECT 1 FROM t WHERE d >= date('now', '-1 month')", true],
  ["先月の売上は?", "SELECT 1 FROM t WHERE d >= '2025-12-01'", true],
  ["Ventes du mois ?", "SELECT 1 FROM t WHERE month = 'December'", true],
  ["Ventes du mois ?", "SELECT 1 FROM t WHERE month = 1", true],
  ["Last names?", "SELECT last_name FROM t WHERE active = 1", false],
  ["Sales in 2024?", "SELECT T1.a * 100 FROM t T1 WHERE year = 2024 LIMIT 5", false],
  ["Sales in December?", "SELECT 1 FROM t WHERE month = 'December'", false],
])("knows whether %s could need other SQL tomorrow", (question, sql, depends) => {
  expect(dependsOnDate(question, sql)).toBe(depends);
});

it.each([
  ["Sales last year?", "SELECT 1 FROM t WHERE year = 2024", "api", true],
  ["Sales last year?", "SELECT 1 FROM t WHERE d > date('now', '-1 year')", "api", false],
  ["Sales since the launch?", "SELECT 1 FROM t WHERE d > '2020-03-01'", "api", false],
  ["去年の売上は?", "SELECT 1 FROM t WHERE year = 2024", "feedback", true],
  ["Sales in 2024?", "SELECT 1 FROM t WHERE year = 2024", "feedback", false],
  ["Sales in 2024?", "SELECT 1 WHERE d >= '2024-01-01' AND d < '2025-01-01'", "feedback", false],
  ["Sales in the previous year?", "SELECT 1 FROM t WHERE year = 2024", "api", true],
  ["Last names since the launch?", "SELECT 1 FROM t WHERE d > '2020-03-01'", "api", false],
  ["Birthdays this month?", "SELECT 1 FROM t WHERE strftime('%m', born) = '12'", "api", true],
  ["Birthdays next month?", "SELECT 1 FROM t WHERE EXTRACT(MONTH FROM born) = 1", "api", true],
  ["Budget this month?", "SELECT 1 FROM t WHERE period = 'December'", "feedback", true],
  ["Paid this month?", "SELECT 1 WHERE d >= date('now', 'start of month') AND p = 1", "api", false],
  ["Sales in March?", "SELECT 1 FROM t WHERE month = 3", "feedback", false],
  ["Sales in 2024 to date?", "SELECT 1 WHERE d BETWEEN '2024-01-01' AND '2024-06-09'", "api", true],
])("knows whether the verified %s is tied to its day", (question, sql, source, dated) => {
  expect(isDated({ question, sql, source })).toBe(dated);
});
