import { type Api, databasePath, jsonPayload } from "../../cli/api.ts";
import type { Answer } from "../../core/answer.ts";
import { TabiyaError } from "../../core/errors.ts";
import type { RunConfig } from "../asking/config.ts";

/** The fields of `ask` that change from one message of a dialogue to the next. */
export interface Message {
  question: string;
  conversation?: string;
  evidence?: string;
  clarify: number;
  options?: RunConfig["options"];
}

/** Throws if a step went without its model: the rest of the dialogue would measure the outage. */
export async function ask(
  api: Api,
  database: string,
  { preset, options }: RunConfig,
  message: Message,
): Promise<Answer> {
  const request = jsonPayload({ preset, options, cache: false, ...message });
  const answer = await api.json<Answer>("POST", `${databasePath(database)}/ask`, request);
  const lame = answer.steps.find(({ endpointFailure }) => endpointFailure !== undefined);
  if (lame?.endpointFailure !== undefined) {
    throw new TabiyaError(lame.endpointFailure, `Step "${lame.name}" went without its model.`);
  }
  return answer;
}
