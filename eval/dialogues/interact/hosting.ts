import { schemaText } from "../../../agents/schema/text.ts";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import { upload } from "../../../cli/files/upload.ts";
import { untilStudied } from "../../../cli/workspace.ts";
import { readColumnMeanings } from "../../../preprocess/knowledge/bird-interact.ts";
import type { RunConfig } from "../../asking/config.ts";
import { parseJson, readText } from "../../files.ts";
import { ask } from "../ask.ts";
import type { System } from "./play.ts";
import type { Task } from "./tasks.ts";

interface Hosted {
  name: string;
  /** As `CREATE TABLE` statements. */
  schema: string;
}

/** Gives each task a database on the Worker to itself. One that was not changed serves the next task. */
export class Hosting {
  readonly #api: Api;
  readonly #config: RunConfig;
  readonly #idle = new Map<string, Hosted[]>();
  #made = 0;

  constructor(api: Api, config: RunConfig) {
    this.#api = api;
    this.#config = config;
  }

  /** `file` is the task's database, with its `preprocess_sql` applied. */
  async lend<Value>(
    task: Task,
    file: string,
    use: (system: System, schema: string) => Promise<Value>,
  ): Promise<Value> {
    const api = this.#api;
    const hosted = this.#idle.get(file)?.pop() ?? (await this.#host(task, file));
    const path = databasePath(hosted.name);
    let isReusable = file === task.file;
    const system: System = {
      ask: (message) => ask(api, hosted.name, this.#config, message),
      async approve({ id }) {
        isReusable = false;
        await api.json("POST", `/v1/answers/${id}/approve`);
        await untilStudied(api, hosted.name);
      },
    };

    try {
      if (task.knowledgeFile !== undefined) {
        const headers = { "content-type": "application/x-ndjson" };
        const body = await visibleKnowledge(task.knowledgeFile, task.hidden);
        await api.json("PUT", `${path}/knowledge`, { headers, body });
      }
      return await use(system, hosted.schema);
    } finally {
      if (isReusable) {
        this.#idle.set(file, [...(this.#idle.get(file) ?? []), hosted]);
      } else {
        await (await api.stream("DELETE", path)).dump();
      }
    }
  }

  async #host({ meaningsFile }: Task, file: string): Promise<Hosted> {
    const api = this.#api;
    const name = `task-${this.#made++}`;
    await upload(api, name, [file], {});
    // Every task may write, or the setting would tell the system which are queries.
    await api.json("PATCH", databasePath(name), jsonPayload({ writes: "approve" }));
    if (meaningsFile !== undefined) {
      const meanings = readColumnMeanings(await readText(meaningsFile));
      await api.json("PUT", `${databasePath(name)}/descriptions`, jsonPayload(meanings));
    }
    return { name, schema: schemaText(await untilStudied(api, name), "plain") };
  }
}

async function visibleKnowledge(path: string, hidden: number[]): Promise<string> {
  const isHidden = (line: string): boolean =>
    hidden.includes((parseJson(line, `A line of ${path}`) as { id: number }).id);
  const lines = (await readText(path)).split("\n").filter((line) => line.trim() !== "");
  return lines.filter((line) => !isHidden(line)).join("\n");
}
