import { expect, it } from "vitest";
import { serve } from "../support/cli.ts";
import { temporaryFolder } from "../support/files.ts";
import { client } from "../support/http.ts";
import { startScriptedModel } from "../support/scripted-model.ts";

it("prints a signed-in link, whose key the next one replaces", { timeout: 180_000 }, async () => {
  const folder = temporaryFolder();
  const model = await startScriptedModel();
  const keys = [];
  const statuses = [];
  try {
    for (let start = 0; start < 2; start++) {
      const server = await serve(folder.path, { TABIYA_MODEL_URL: model.url });
      try {
        keys.push((await server.printed(/\/#key=(\S+)\n/))[1]);
        for (const key of keys) {
          statuses.push((await client(server.url, key).get("/v1/databases")).status);
        }
      } finally {
        await server.stop();
      }
    }
  } finally {
    await model.close();
    folder.remove();
  }
  expect(statuses).toEqual([200, 401, 200]);
});
