import { afterAll, beforeAll, expect, it } from "vitest";
import { serve } from "../support/cli.ts";
import { newShop } from "../support/customers.ts";
import { temporaryFolder } from "../support/files.ts";
import { ADMIN_TOKEN } from "../support/http.ts";
import { HANG, sqlBlock, startScriptedModel } from "../support/scripted-model.ts";
import { startSlack } from "./stand-in.ts";
import { eventually, newWorkspace, SIGNING_SECRET, tableOf } from "./workspace.ts";

const folder = temporaryFolder();
let slack;
let model;
let env;
let server;

beforeAll(async () => {
  [slack, model] = await Promise.all([startSlack(), startScriptedModel()]);
  env = {
    TABIYA_ADMIN_TOKEN: ADMIN_TOKEN,
    TABIYA_MODEL_URL: model.url,
    SLACK_API_URL: slack.url,
    SLACK_SIGNING_SECRET: SIGNING_SECRET,
  };
  server = await serve(folder.path, env);
});
afterAll(async () => {
  await server.stop();
  await Promise.all([slack.close(), model.close()]);
  folder.remove();
});

it("finishes a question, and the one behind it, after a kill and unasked", async () => {
  const shop = await newShop(server.url);
  const team = await newWorkspace(server.url, slack, shop, {});
  model.say(HANG, sqlBlock("SELECT item FROM orders"), sqlBlock("SELECT count(*) n FROM orders"));
  const first = team.mention("List each order's item");
  await team.event(first);
  await team.event(team.mention("How many are those?", { thread_ts: first.ts }));
  await eventually(() => expect(model.requests).toHaveLength(1));

  await server.stop("SIGKILL");
  server = await serve(folder.path, env, new URL(server.url).port);
  await eventually(() =>
    expect(team.messages().map(tableOf)).toEqual([
      [["item"], ["kettle"], ["teapot"]],
      [["n"], ["2"]],
    ]),
  );

  await team.event(first, {}, { "x-slack-retry-num": "2" });
  await team.ask("help", { thread_ts: first.ts });
  expect(team.messages()).toHaveLength(3);
  await eventually(async () => {
    const { days } = (await shop.get("/v1/tenants/me/usage")).body;
    expect(days).toMatchObject([{ questions: 2, modelCalls: 2 }]);
  });
}, 120_000);
