import type { Models } from "../../core/model.ts";
import { createModels } from "../../models/endpoints.ts";
import { readModelSettings } from "../../models/settings.ts";
import { digestOf } from "../digest.ts";
import type { Env } from "../env.ts";

interface SharedModels {
  models: Models;
  /** Changes with any of the models' settings. */
  digest: string;
}

let shared: SharedModels | undefined;
let readFrom: Env | undefined;

/**
 * Conversations in one isolate share what was learnt of the endpoints, such as a parameter that one
 * rejects. That only saves a request: a conversation that starts elsewhere learns it again.
 */
export function sharedModels(env: Env): SharedModels {
  if (shared !== undefined && env === readFrom) {
    return shared;
  }
  const settings = readModelSettings(env);
  const digest = digestOf(settings);
  if (shared?.digest !== digest) {
    shared = { digest, models: createModels(settings) };
  }
  readFrom = env;
  return shared;
}
