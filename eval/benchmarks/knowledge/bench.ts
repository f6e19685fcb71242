import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import { temporaryWorkspace } from "../../../cli/workspace.ts";
import type { Answer } from "../../../core/answer.ts";
import { type StandIn, startStandIn } from "../../asking/stand-in.ts";
import { percent, wilson } from "../../statistics.ts";

/** The Worker, with a stand-in for its model. Whether it asks back is decided by code. */
export async function startBench(): Promise<{ api: Api; standIn: StandIn }> {
  const standIn = await startStandIn();
  process.env.TABIYA_MODEL_URL = standIn.url;
  return { api: (await temporaryWorkspace({})).tenant(), standIn };
}

export function ask(api: Api, database: string, request: object): Promise<Answer> {
  const payload = jsonPayload({ cache: false, ...request });
  return api.json("POST", `${databasePath(database)}/ask`, payload);
}

/** A table's row for the share of cases that hold, with Wilson's 95% interval. */
export function share(cases: boolean[]): object {
  const count = cases.filter(Boolean).length;
  return {
    count: `${count} of ${cases.length}`,
    percent: percent(count / cases.length),
    interval: wilson(count, cases.length).map(percent).join(" to "),
  };
}
