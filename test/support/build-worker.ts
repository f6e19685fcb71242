import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { workerBundle } from "../../cli/runtime/bundle.ts";

/** Builds the Worker and its pages once, so that no test file rebuilds what another is serving. */
export async function setup() {
  await Promise.all([
    workerBundle(),
    promisify(execFile)(process.execPath, ["--import", "tsx", "scripts/build-web.ts"]),
  ]);
}
