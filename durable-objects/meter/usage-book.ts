import { addUsage, NO_USAGE, type Usage } from "../../core/model.ts";
import { DAY_MS, dayOf } from "./days.ts";

/** Far longer than a run can be resumed, and so reported again. */
const REMEMBER_RUNS_MS = 35 * DAY_MS;

/** An endpoint that serves one model need not be told its name. */
const UNNAMED_MODEL = "default";

const TABLES = `
  CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, at INTEGER, charged TEXT) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS days (day TEXT PRIMARY KEY, questions INTEGER) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS usage (
    day TEXT, model TEXT, modelCalls INTEGER, promptTokens INTEGER, completionTokens INTEGER,
    PRIMARY KEY (day, model)
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS spending (
    day TEXT, spender TEXT, tokens INTEGER, PRIMARY KEY (day, spender)
  ) WITHOUT ROWID`;

export interface Charge {
  run: string;
  /** The run's totals so far, by model. */
  usage: Record<string, Usage>;
  spenders: string[];
}

type SpenderTotal = { spender: string; tokens: number };

export interface DayTotals {
  day: string;
  totals: SpenderTotal[];
}

type ModelUsage = { model: string } & Pick<Usage, keyof Usage>;

export interface DayUsage extends Usage {
  day: string;
  questions: number;
  models: ModelUsage[];
}

export function tokensIn(usages: Usage[]): number {
  const { promptTokens, completionTokens } = usages.reduce(addUsage, NO_USAGE);
  return promptTokens + completionTokens;
}

/** What a tenant's runs have used, by day and model, and what each spender has used today. */
export class UsageBook {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(TABLES);
  }

  /** Charges only what earlier reports of the run have not. Returns its spenders' totals. */
  charge({ run, usage, spenders }: Charge, now: number): DayTotals {
    const day = dayOf(now);
    const earlier = this.#chargedTo(run);
    if (earlier === undefined) {
      this.#countQuestion(day);
    }

    const charged = new Map(earlier);
    const added = Object.entries(usage).map(([model, total]) => {
      const before = charged.get(model) ?? NO_USAGE;
      const more = usageBeyond(before, total);
      charged.set(model, addUsage(before, more));
      this.#addUsage(day, model || UNNAMED_MODEL, more);
      return more;
    });
    const record = JSON.stringify([...charged]);
    this.#sql.exec("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", run, now, record);

    const tokens = tokensIn(added);
    const paying = tokens > 0 ? spenders : [];
    return { day, totals: paying.map((spender) => this.#addSpending(day, spender, tokens)) };
  }

  totals(now: number): DayTotals {
    const day = dayOf(now);
    const query = "SELECT spender, tokens FROM spending WHERE day = ?";
    return { day, totals: this.#sql.exec<SpenderTotal>(query, day).toArray() };
  }

  /** Oldest first, both ends included. A day with no questions is left out. */
  between(from: string, to: string): DayUsage[] {
    const questions = new Map(
      this.#sql
        .exec("SELECT * FROM days WHERE day BETWEEN ? AND ?", from, to)
        .raw<[string, number]>(),
    );
    const rows = this.#sql
      .exec<{ day: string } & ModelUsage>("SELECT * FROM usage WHERE day BETWEEN ? AND ?", from, to)
      .toArray();

    const days = new Set([...questions.keys(), ...rows.map(({ day }) => day)]);
    return [...days].sort().map((day) => {
      const models = rows.filter((row) => row.day === day).map(({ day: _, ...usage }) => usage);
      const total = models.reduce<Usage>(addUsage, NO_USAGE);
      return { day, questions: questions.get(day) ?? 0, ...total, models };
    });
  }

  prune(now: number): void {
    this.#sql.exec("DELETE FROM runs WHERE at < ?", now - REMEMBER_RUNS_MS);
    this.#sql.exec("DELETE FROM spending WHERE day < ?", dayOf(now));
  }

  #chargedTo(run: string): [model: string, Usage][] | undefined {
    const [row] = this.#sql.exec<{ charged: string }>("SELECT charged FROM runs WHERE id = ?", run);
    return row && JSON.parse(row.charged);
  }

  #countQuestion(day: string): void {
    this.#sql.exec(
      "INSERT INTO days VALUES (?, 1) ON CONFLICT DO UPDATE SET questions = questions + 1",
      day,
    );
  }

  #addUsage(day: string, model: string, usage: Usage): void {
    if (Object.values(usage).some(Boolean)) {
      this.#sql.exec(
        `INSERT INTO usage VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
           modelCalls = modelCalls + excluded.modelCalls,
           promptTokens = promptTokens + excluded.promptTokens,
           completionTokens = completionTokens + excluded.completionTokens`,
        day,
        model,
        usage.modelCalls,
        usage.promptTokens,
        usage.completionTokens,
      );
    }
  }

  #addSpending(day: string, spender: string, tokens: number): SpenderTotal {
    const upsert = `INSERT INTO spending VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens RETURNING spender, tokens`;
    return this.#sql.exec<SpenderTotal>(upsert, day, spender, tokens).one();
  }
}

function usageBeyond(before: Usage, total: Usage): Usage {
  return {
    modelCalls: Math.max(0, total.modelCalls - before.modelCalls),
    promptTokens: Math.max(0, total.promptTokens - before.promptTokens),
    completionTokens: Math.max(0, total.completionTokens - before.completionTokens),
  };
}
