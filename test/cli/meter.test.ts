import { afterAll, beforeAll, expect, it } from "vitest";
import { startRuntime } from "../../cli/runtime/runtime.ts";
import { serve } from "../support/cli.ts";
import { ORDERS } from "../support/customers.ts";
import { temporaryFolder } from "../support/files.ts";
import { ADMIN_TOKEN, client, newTenant } from "../support/http.ts";
import { HANG, sqlBlock, startScriptedModel } from "../support/scripted-model.ts";

const DIRECT = { preset: "direct", cache: false };

/** Takes the control plane back to its first migration. */
const FIRST_SCHEMA = `DROP TABLE tabiya_origins
  DROP TABLE tabiya_slack_links
  DROP TABLE tabiya_slack_installs
  ALTER TABLE tabiya_tenants DROP COLUMN limits
  ALTER TABLE tabiya_databases DROP COLUMN bytes
  DELETE FROM __drizzle_migrations WHERE created_at > (SELECT min(created_at) FROM __drizzle_migrations)`;

const folder = temporaryFolder();
let model;
let env;
let server;
let tenant;

beforeAll(async () => {
  model = await startScriptedModel();
  env = { TABIYA_ADMIN_TOKEN: ADMIN_TOKEN, TABIYA_MODEL_URL: model.url };
  const old = await startRuntime({ data: folder.path, port: 0, settings: env, log: () => {} });
  const made = await newTenant(old.url);
  await made.upload("shop", "shop.sqlite", ORDERS);
  await (await old.miniflare.getD1Database("CONTROL")).exec(FIRST_SCHEMA);
  await old.stop();

  server = await serve(folder.path, env);
  tenant = { ...client(server.url, made.token), id: made.id };
});
afterAll(async () => {
  await server.stop();
  await model.close();
  folder.remove();
});

const usage = async () => (await tenant.get("/v1/tenants/me/usage")).body;

it("serves a folder from before limits, with the default ones and no noise", async () => {
  expect((await tenant.query("shop", "SELECT count(*) FROM orders")).body.rows).toEqual([[2]]);
  expect(await usage()).toEqual({ days: [], storage: { databases: 1, bytes: ORDERS.length } });
  expect((await tenant.get("/v1/tenants/me/limits")).body).toMatchObject({
    tenant: { requestsPerSecond: 100 },
    user: { burst: 60 },
  });
  expect(server.output.stdout + server.output.stderr).not.toContain("requestId");
});

it("charges a run that outlives a kill once, frees its place, and keeps the budget", async () => {
  const answer = sqlBlock("SELECT item FROM orders");
  model.say(answer, HANG, answer);
  const limit = (changes) =>
    client(server.url, ADMIN_TOKEN).patch(`/v1/tenants/${tenant.id}/limits`, { tenant: changes });
  await limit({ concurrentRuns: 1 });
  const { body: before } = await tenant.ask("shop", "Before?", DIRECT);
  const { value: run } = await tenant.events("shop", "During?", DIRECT).next();
  await expect.poll(() => model.requests, { timeout: 20_000 }).toHaveLength(2);

  await server.stop("SIGKILL");
  server = await serve(folder.path, env, new URL(server.url).port);
  const { body: during } = await tenant.get(`/v1/answers/${run.data.id}`);
  const promptTokens = before.usage.promptTokens + during.usage.promptTokens;
  await expect
    .poll(usage, { timeout: 20_000 })
    .toMatchObject({ days: [{ questions: 2, modelCalls: 2, promptTokens }] });

  await limit({ dailyTokens: promptTokens });
  expect((await tenant.ask("shop", "After?", DIRECT)).body.code).toBe("token_budget_spent");
  await limit({ dailyTokens: null });
  expect((await tenant.ask("shop", "After?", DIRECT)).body.status).toBe("answered");
}, 120_000);
