import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import type { Answer } from "../../../core/answer.ts";
import { percentile, rounded } from "../../statistics.ts";
import type { Script, SlowModel } from "./slow-model.ts";
import type { Workload } from "./workloads.ts";

/** Questions asked before any is timed, for the caches and the compiler. */
const WARM_UP = 10;

/** Lets what follows an answer, such as metering, end before the next request is timed. */
const SETTLE_MS = 30;

export interface Timed {
  ms: number;
  /** From sending the question until the model had its prompt. */
  beforeModelMs: number;
}

/** Times requests about one database. Each question is asked afresh only once. */
export class Stopwatch {
  readonly #workload: Workload;
  readonly #model: SlowModel;
  readonly #unasked: Script[];

  constructor(workload: Workload, model: SlowModel) {
    this.#workload = workload;
    this.#model = model;
    this.#unasked = [...workload.scripts];
    model.learn(workload.scripts);
  }

  async askNew(api: Api): Promise<Timed & Script> {
    const script = this.#unasked.shift();
    if (script === undefined) {
      throw new Error(`${this.#workload.label} has run out of questions. Lower --samples.`);
    }
    return { ...script, ...(await this.#ask(api, script, 1)) };
  }

  /** The bare call sends the prompt that Tabiya has just sent. The four kinds of request take turns. */
  async warm(api: Api, samples: number): Promise<object> {
    const times = { ask: [], bare: [], repeat: [], query: [] } as Record<string, number[]>;
    for (let sample = -WARM_UP; sample < samples; sample++) {
      const { ms: ask, ...script } = await this.askNew(api);
      const bare = await this.bareCall();
      const { ms: repeat } = await this.#ask(api, script, 0);
      const query = await timed(() => this.#post(api, "query", { sql: script.sql }));
      for (const [kind, ms] of sample < 0 ? [] : Object.entries({ ask, bare, repeat, query })) {
        times[kind]?.push(ms);
      }
    }

    const at = (kind: string, share: number): number => percentile(times[kind] ?? [], share);
    return {
      "bare ms": rounded(at("bare", 0.5), 1),
      "ask ms": rounded(at("ask", 0.5), 1),
      "ask / bare": rounded(at("ask", 0.5) / at("bare", 0.5), 3),
      "at p95": rounded(at("ask", 0.95) / at("bare", 0.95), 3),
      "query ms": rounded(at("query", 0.5), 1),
      "repeat ms": rounded(at("repeat", 0.5), 1),
      "repeat / query": rounded(at("repeat", 0.5) / at("query", 0.5)),
    };
  }

  bareCall(): Promise<number> {
    const call = { method: "POST", ...jsonPayload(this.#model.last().payload) } as const;
    return timed(async () =>
      (await request(`${this.#model.url}/chat/completions`, call)).body.json(),
    );
  }

  async #ask(api: Api, { question }: Script, calls: number): Promise<Timed> {
    await sleep(SETTLE_MS);
    const sentAt = performance.now();
    const { status, usage, confidence, message } = await this.#post<Answer>(api, "ask", {
      question,
      clarify: false,
    });
    const ms = performance.now() - sentAt;
    if (status !== "answered" || usage.modelCalls !== calls) {
      const seen = JSON.stringify({ status, usage, confidence, message });
      throw new Error(`"${question}" should be answered with ${calls} calls: ${seen}`);
    }
    return { ms, beforeModelMs: this.#model.last().at - sentAt };
  }

  #post<Reply>(api: Api, route: string, body: object): Promise<Reply> {
    return api.json("POST", `${databasePath(this.#workload.database)}/${route}`, jsonPayload(body));
  }
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  await sleep(SETTLE_MS);
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
