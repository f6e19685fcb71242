import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { openD1 } from "../sources/d1/open-d1.ts";
import { serve } from "../support/cli.ts";
import { filesHolding, sqliteBytes, temporaryFolder } from "../support/files.ts";
import { ADMIN_TOKEN, newTenant } from "../support/http.ts";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { isApplying, startD1Relay } from "./d1-relay.ts";
import { steps } from "./steps.ts";

const COUNTER = ["CREATE TABLE counter (n INTEGER)", "INSERT INTO counter VALUES (0)"];
const SLOWLY = { timeout: 30_000, interval: 10 };
const LIVE = hasPostgres ? ["d1", "postgres"] : ["d1"];

/** Long enough for the server to be killed in it. */
const SLOW_ONE = `(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 400000)
  SELECT min(i) FROM s)`;

const folder = temporaryFolder();
const cleanUps = [folder.remove];
const context = {};
const on = (db) => steps({ ...context, db });
let env;
let server;

/** While `at` is set, a live source's commit is held "before" or "after" it happens, and never answered. */
const hold = { at: undefined, reached: new Set() };

async function connectD1() {
  const { db, close } = await openD1(COUNTER);
  const relay = await startD1Relay(db);
  cleanUps.push(close, relay.close);
  relay.around = async (statements, run) => {
    if (hold.at === undefined || !isApplying(statements)) {
      return run();
    }
    await (hold.at === "after" && run());
    hold.reached.add("d1");
    return new Promise(() => {});
  };
  const { apiUrl, accountId, databaseId, apiToken } = relay;
  await context.tenant.connect("d1", { kind: "d1", apiUrl, accountId, databaseId, apiToken });
}

async function connectPostgres() {
  const postgres = await startPostgres();
  const url = new URL(await postgres.createDatabase(COUNTER.join(";")));
  const port = Number(url.port);
  const relay = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    upstream.on("error", () => client.destroy()).pipe(client);
    client.on("error", () => {}).on("close", () => upstream.destroy());
    let isHeld = false;
    client.on("data", (bytes) => {
      if (hold.at !== undefined && bytes.includes("COMMIT")) {
        isHeld = true;
        upstream.unpipe(client);
        upstream.on("data", () => hold.reached.add("postgres")).resume();
      }
      if (isHeld && hold.at === "before") {
        hold.reached.add("postgres");
      } else {
        upstream.write(bytes);
      }
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  cleanUps.push(postgres.stop, () => relay.close());
  url.port = relay.address().port;
  await context.tenant.connect("postgres", { kind: "postgres", url: url.href });
}

beforeAll(async () => {
  context.model = await startScriptedModel();
  env = { TABIYA_ADMIN_TOKEN: ADMIN_TOKEN, TABIYA_MODEL_URL: context.model.url };
  server = await serve(folder.path, env);
  cleanUps.push(context.model.close);
  context.tenant = await newTenant(server.url);
  await context.tenant.upload("hosted", "db.sqlite", sqliteBytes(COUNTER.join(";")));
  await Promise.all([connectD1(), hasPostgres && connectPostgres()]);
  for (const db of [...LIVE, "hosted"]) {
    await context.tenant.patch(`/v1/databases/${db}`, { writes: "approve" });
  }
}, 120_000);

afterAll(async () => {
  await server.stop();
  for (const cleanUp of cleanUps.reverse()) {
    await cleanUp();
  }
});

it.each([
  ["before", 1, (id) => `"applying","proposal":{"id":"${id}`],
  ["after", 2, (id) => `change:${id}`],
])(
  "applies a change once when the server is killed just %s its commit",
  { timeout: 120_000 },
  async (at, count, hostedMark) => {
    const answers = {
      hosted: await on("hosted").previewed(`UPDATE counter SET n = n + ${SLOW_ONE}`),
    };
    for (const db of LIVE) {
      answers[db] = await on(db).previewed("UPDATE counter SET n = n + 1");
    }
    const approve = (db) => on(db).approve(answers[db]);

    Object.assign(hold, { at, reached: new Set() });
    const cutOff = LIVE.map((db) => approve(db).catch(() => "cut off"));
    await vi.waitFor(() => expect(hold.reached.size).toBe(LIVE.length), SLOWLY);
    const hosted = approve("hosted").catch(() => "cut off");
    const mark = hostedMark(answers.hosted.id);
    await vi.waitFor(() => expect(filesHolding(folder.path, mark)).not.toEqual([]), SLOWLY);
    await server.stop("SIGKILL");
    expect(await Promise.all(cutOff)).toEqual(LIVE.map(() => "cut off"));
    await hosted;

    hold.at = undefined;
    server = await serve(folder.path, env, new URL(server.url).port);
    for (const [db, { id }] of Object.entries(answers)) {
      const state = async () => (await context.tenant.get(`/v1/answers/${id}`)).body.change.state;
      await expect.poll(state, { ...SLOWLY, interval: 200 }).toBe("applied");
      expect((await approve(db)).status).toBe(200);
      expect(await on(db).rows("SELECT n FROM counter")).toEqual([[count]]);
      const { body } = await context.tenant.get(`/v1/databases/${db}/changes`);
      expect(body.changes).toHaveLength(count);
    }
  },
);
