import { fenced } from "../../../agents/prompt-text.ts";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import type { Answer } from "../../../core/answer.ts";
import type { ValueMatch } from "../../../core/retrieval.ts";
import { percent, percentile, rounded } from "../../statistics.ts";
import { drawProbes, type Probe, type Random, seededRandom } from "../values/data.ts";
import type { Service } from "./service.ts";

const CUSTOMERS = 500;
const NAMES_EACH = 100;
const SAMPLED_CUSTOMERS = 20;
const NAMES_PROBED = 5;

const BRANDS = "Acme Apex Atlas Beacon Cedar Delta Harbor Nordic Summit Vertex".split(" ");
const TRADES = "Bakery Dental Foods Freight Labs Logistics Media Motors Supplies Travel".split(" ");
const TOWNS = "Austin Bergen Cork Dublin Essen Ghent Leeds Lyon Oslo Porto".split(" ");

/** Every customer has each brand in each trade, with a town and a number of its own. */
function namesOfCustomer(random: Random): string[] {
  return Array.from({ length: NAMES_EACH }, (_, at) => {
    const stem = `${BRANDS[at % BRANDS.length]} ${TRADES[Math.floor(at / BRANDS.length)]}`;
    return `${stem} ${TOWNS[random(TOWNS.length)]} ${1 + random(99)}`;
  });
}

function script(names: string[][], indexed: boolean): string {
  const inserts = names.map(
    (own, customer) =>
      `INSERT INTO accounts VALUES ${own.map((name) => `(${customer}, '${name}')`)};`,
  );
  const index = indexed ? "CREATE INDEX by_customer ON accounts (customer_id);" : "";
  return ["CREATE TABLE accounts (customer_id INTEGER, name TEXT);", ...inserts, index].join("\n");
}

/** Whole names in four spellings, and the same as people say them: without the town and number. */
function probesOf(own: string[], random: Random): Probe[] {
  const whole = drawProbes(own, NAMES_PROBED, random);
  const stems = whole
    .filter(({ kind }) => kind === "exact")
    .map(({ value }) => {
      const text = value.toLowerCase().split(" ").slice(0, 2).join(" ");
      return { kind: "first two words", text, value };
    });
  return [...whole, ...stems];
}

/** Figures by row and column of a table. */
class Samples {
  readonly #rows = new Map<string, Map<string, number[]>>();

  add(row: string, column: string, figure: number): void {
    const columns = this.#rows.get(row) ?? new Map<string, number[]>();
    this.#rows.set(row, columns.set(column, [...(columns.get(column) ?? []), figure]));
  }

  async time<T>(row: string, column: string, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const value = await work();
    this.add(row, column, performance.now() - start);
    return value;
  }

  print(title: string, summarize: (figures: number[]) => number): void {
    const rows = [...this.#rows].map(([row, columns]) => [
      row,
      Object.fromEntries([...columns].map(([column, figures]) => [column, summarize(figures)])),
    ]);
    console.log(title);
    console.table(Object.fromEntries(rows));
  }
}

/** Looks up customers' own names among 500 customers' similar ones, and times that against the tenant. */
export async function measureRecall(service: Service): Promise<void> {
  const random = seededRandom(1);
  const names = Array.from({ length: CUSTOMERS }, () => namesOfCustomer(random));
  const [hits, times] = [new Samples(), new Samples()];
  service.model.say(() => fenced("SELECT 1"));

  for (const database of ["indexed", "unindexed"]) {
    await service.upload(database, "accounts.sql", script(names, database === "indexed"));
    await service.setRules(database, { accounts: { where: "customer_id = :customer" } });

    for (let customer = 0; customer < CUSTOMERS; customer += CUSTOMERS / SAMPLED_CUSTOMERS) {
      const user = await service.endUser(database, { customer });
      const probes = probesOf(names[customer] ?? [], random);
      await times.time("customer's first lookup", database, () => lookUp(user, database, "acme"));

      for (const [asker, api] of [
        ["tenant", service.tenant],
        ["customer", user],
      ] as const) {
        for (const { kind, text, value } of probes) {
          const found = await times.time(`${asker}'s lookup`, database, () =>
            lookUp(api, database, text),
          );
          hits.add(kind, `${asker}'s top ten`, Number(found.includes(value)));
        }
        for (const { text } of probes.slice(-NAMES_PROBED)) {
          await times.time(`${asker}'s question`, database, () => ask(api, database, text));
        }
      }
    }
  }
  hits.print("Recall, %", (figures) => percent(figures.filter(Boolean).length / figures.length));
  times.print("Median, ms", (figures) => rounded(percentile(figures, 0.5), 1));
}

async function lookUp(api: Api, database: string, q: string): Promise<string[]> {
  const path = `${databasePath(database)}/values?${new URLSearchParams({ q })}`;
  const { matches } = await api.json<{ matches: ValueMatch[] }>("GET", path);
  return matches.map(({ value }) => value);
}

async function ask(api: Api, database: string, name: string): Promise<void> {
  const question = `How many accounts do we have for ${name}, leaving out Nordic Travel and those in Oslo?`;
  const request = jsonPayload({ question, preset: "fast", cache: false, clarify: false });
  const answer = await api.json<Answer>("POST", `${databasePath(database)}/ask`, request);
  if (answer.status !== "answered") {
    throw new Error(`The question was not answered: ${answer.message}`);
  }
}
