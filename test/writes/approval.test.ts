import { once } from "node:events";
import { connect, createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { openD1 } from "../sources/d1/open-d1.ts";
import { filesHolding } from "../support/files.ts";
import { client } from "../support/http.ts";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { endUser } from "../support/tokens.ts";
import { startCrashingService, TOO_LATE } from "./crashing-service.ts";
import { isApplying, startD1Relay } from "./d1-relay.ts";
import { steps } from "./steps.ts";

const SCRIPT = [
  "CREATE TABLE counter (n INTEGER)",
  "INSERT INTO counter VALUES (0)",
  "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL)",
  "INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo')",
];
const INCREMENT = "UPDATE counter SET n = n + 1";
const SLOWLY = { timeout: 30_000, interval: 50 };
const LIVE = hasPostgres ? ["d1", "postgres"] : ["d1"];
const SOURCES = [...LIVE, "hosted"];

/** Long enough for the server to be killed in it. */
const SLOW_ONE = `(WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 200000)
  SELECT min(i) FROM s)`;

const cleanUps = [];
const context = {};
const on = (db) => steps(Object.create(context, { db: { value: db } }));
const get = async (path) => (await context.tenant.get(path)).body;
const setWrites = (db, writes) => context.tenant.patch(`/v1/databases/${db}`, { writes });

/** For each source, a function that uploads or connects it. */
const attach = { hosted: () => context.tenant.upload("hosted", "db.sql", SCRIPT.join(";")) };
let d1Relay;

/** While `at` is set, a live source's commit is held "before" or "after" it happens, and never answered. */
const hold = { at: undefined, reached: new Set() };

async function connectD1() {
  const { relayed, close } = await openD1(SCRIPT);
  d1Relay = await startD1Relay(relayed);
  cleanUps.push(close, d1Relay.close);
  d1Relay.around = async (statements, run) => {
    if (hold.at === undefined || !isApplying(statements)) {
      return run();
    }
    await (hold.at === "after" && run());
    hold.reached.add("d1");
    return new Promise(() => {});
  };
  const { apiUrl, accountId, databaseId, apiToken } = d1Relay;
  return () =>
    context.tenant.connect("d1", { kind: "d1", apiUrl, accountId, databaseId, apiToken });
}

async function connectPostgres() {
  const postgres = await startPostgres();
  const url = new URL(await postgres.createDatabase(SCRIPT.join(";")));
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
  return () => context.tenant.connect("postgres", { kind: "postgres", url: url.href });
}

beforeAll(async () => {
  [attach.d1, attach.postgres] = await Promise.all([connectD1(), hasPostgres && connectPostgres()]);
  Object.assign(context, await startCrashingService());
  cleanUps.push(context.stop);
  for (const db of SOURCES) {
    await attach[db]();
    await setWrites(db, "approve");
  }
}, 180_000);

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) {
    await cleanUp();
  }
});

// First, while there are few files to search.
it.each([
  ["before", 1, SLOW_ONE, (id) => `"applying","proposal":{"id":"${id}`],
  ["after", 2, "1", (id) => `change:${id}`],
])(
  "applies a change once when the server is killed just %s its commit",
  { timeout: 120_000 },
  async (at, count, one, hostedMark) => {
    const answers = { hosted: await on("hosted").previewed(`UPDATE counter SET n = n + ${one}`) };
    for (const db of LIVE) {
      answers[db] = await on(db).previewed(INCREMENT);
    }
    const approve = (db) => on(db).approve(answers[db]);

    Object.assign(hold, { at, reached: new Set() });
    const cutOff = LIVE.map((db) => approve(db).catch(() => "cut off"));
    await vi.waitFor(() => expect(hold.reached.size).toBe(LIVE.length), SLOWLY);
    const hosted = approve("hosted").catch(() => "cut off");
    const mark = hostedMark(answers.hosted.id);
    const isMarked = () => filesHolding(context.data, mark).length > 0;
    await vi.waitUntil(isMarked, { ...SLOWLY, interval: 10 });
    await context.kill();
    expect(await Promise.all(cutOff)).toEqual(LIVE.map(() => "cut off"));
    await hosted;

    hold.at = undefined;
    await context.start();
    for (const [db, { id }] of Object.entries(answers)) {
      const state = async () => (await get(`/v1/answers/${id}`)).change.state;
      await expect.poll(state, { ...SLOWLY, interval: 500 }).toBe("applied");
      expect((await approve(db)).status).toBe(200);
      expect(await on(db).rows("SELECT n FROM counter")).toEqual([[count]]);
      expect((await get(`/v1/databases/${db}/changes`)).changes).toHaveLength(count);
    }
  },
);

describe.each(SOURCES)("on %s", (db) => {
  const { propose, previewed, approve, rows } = on(db);
  const database = `/v1/databases/${db}`;

  it("applies once what several clients approve, and has the counts, index and log follow", async () => {
    const sql = "INSERT INTO people SELECT max(id) + 1, 'Zebulon Quartz' FROM people";
    const answer = await previewed(sql);
    expect(answer).toMatchObject({ sql, rows: [], change: { state: "pending" } });
    const clients = [1, 2, 3].map(() => client(context.url, context.tenant.token));
    const replies = await Promise.all(clients.map((each) => approve(answer, each)));

    const stored = await get(`/v1/answers/${answer.id}`);
    expect(stored).toMatchObject({ status: "answered", message: '1 row was written to "people".' });
    expect(replies.map(({ body }) => body)).toEqual([stored, stored, stored]);
    expect(await rows("SELECT count(*) FROM people")).toEqual([[3]]);
    expect((await get(database)).tables.find(({ name }) => name === "people").rows).toBe(3);
    const found = async () => (await get(`${database}/values?q=zebulon quartz`)).matches[0]?.value;
    await expect.poll(found, { ...SLOWLY, interval: 200 }).toBe("Zebulon Quartz");

    const { changes, next } = await get(`${database}/changes?limit=1`);
    expect(changes).toMatchObject([{ answer: answer.id, sql, state: "applied", approvedBy: null }]);
    const earlier = await get(`${database}/changes?cursor=${next}`);
    expect(earlier.changes.map(({ table }) => table)).toEqual(["counter", "counter"]);
  });

  it("refuses a write in `query`, while writes are off, and once the database was replaced", async () => {
    expect((await context.tenant.query(db, INCREMENT)).body.code).toBe("sql_not_read_only");
    const answer = await previewed(INCREMENT);
    await setWrites(db, "off");
    expect(await propose(INCREMENT)).toMatchObject({ status: "failed", code: "sql_not_read_only" });
    expect((await approve(answer)).body.code).toBe("writes_off");
    await setWrites(db, "approve");
    await attach[db]();
    expect(await approve(answer)).toMatchObject({
      status: 409,
      body: { code: "change_stale", detail: expect.stringContaining("replaced") },
    });
  });
});

it("applies once when the reply to a D1 batch is lost and it is sent again, and undoes nothing", async () => {
  const { previewed, approve, undo, rows } = on("d1");
  const answer = await previewed(INCREMENT);
  d1Relay.requests.length = 0;
  d1Relay.around = async (statements, run) => {
    const reply = await run();
    return isApplying(statements) && reply[0] === 200 ? [502, {}] : reply;
  };
  expect((await approve(answer)).status).toBe(200);
  expect(d1Relay.requests.filter(isApplying)).toHaveLength(2);
  expect((await undo(answer)).body.code).toBe("conflict");
  expect(await rows("SELECT n FROM counter")).toEqual([[3]]);
});

describe("whatever the source", () => {
  const { propose, previewed, approve, apply, undo, rows } = on("hosted");
  const database = "/v1/databases/hosted";

  it("refuses an approval that comes too late, and shows the answer as expired", async () => {
    const answer = await propose(`DELETE FROM counter ${TOO_LATE}`);
    expect(answer).toMatchObject({ code: "approval_expired", change: { state: "expired" } });
    expect(await approve(answer)).toMatchObject({
      status: 410,
      body: { code: "approval_expired" },
    });
    expect(await rows("SELECT n FROM counter")).toEqual([[0]]);
  });

  it("has the default preset revise a write that fails its preview", async () => {
    context.model.say(
      sqlBlock("INSERT INTO people (id) VALUES (60)"),
      sqlBlock("INSERT INTO people (id, name) VALUES (60, 'Di')"),
    );
    const { body } = await context.tenant.ask("hosted", "Add Di as person 60");
    expect(body.change.after.rows).toEqual([[60, "Di"]]);
  });

  it("says when a change matches nothing, and asks for no read in place of two changes", async () => {
    expect((await previewed("DELETE FROM people WHERE id = 9")).message).toMatch(/^No rows match/);
    expect(await propose("DELETE FROM people; DELETE FROM counter")).toMatchObject({
      code: "sql_multiple_statements",
      message: expect.not.stringContaining("SELECT"),
    });
  });

  it("undoes only the last change, only one that was applied, and only once", async () => {
    const first = await apply("UPDATE counter SET n = 100");
    const last = await apply("UPDATE counter SET n = 200");
    expect((await undo(first)).body.code).toBe("conflict");
    expect((await undo(await propose("DELETE FROM counter"))).body.code).toBe("conflict");
    expect((await approve(await propose("SELECT 1"))).body.code).toBe("conflict");

    const { body } = await undo(last);
    expect(body).toMatchObject({ status: "answered", change: { state: "undone" } });
    expect((await undo(last)).body).toEqual(body);
    expect((await approve(last)).body.code).toBe("conflict");
    expect(await rows("SELECT n FROM counter")).toEqual([[100]]);
  });

  it("lets a follow-up use what was created, and tells it of a change that does not stand", async () => {
    const created = await previewed("CREATE TABLE locals AS SELECT name FROM people WHERE id = 2");
    const followUp = async () => {
      const { conversation } = created;
      const answer = await propose("SELECT name FROM locals", context.tenant, { conversation });
      return [answer.rows, context.model.requests[0].prompt.includes("only proposed")];
    };
    expect(await followUp()).toEqual([[], true]);
    await approve(created);
    expect(await followUp()).toEqual([[["Bo"]], false]);
    await undo(created);
    expect(await followUp()).toEqual([[], true]);
  });

  describe("for an end user", () => {
    const allow = (people) =>
      context.tenant.put(`${database}/policy`, { roles: { person: { tables: { people } } } });
    const userCalled = (subject) =>
      endUser(context.url, context.tenant, {
        database: "hosted",
        role: "person",
        claims: { id: 1 },
        subject,
      });

    it("lets only the asker approve, where the role may write, and else the tenant", async () => {
      await allow({ where: "id = :id" });
      const ada = await userCalled("ada");
      const answer = await previewed("UPDATE people SET name = 'Al'", ada);
      expect((await approve(answer, await userCalled("eve"))).status).toBe(404);
      expect((await approve(answer, ada)).body.code).toBe("write_not_allowed");
      expect((await approve(answer)).status).toBe(200);
      expect((await undo(answer, ada)).status).toBe(403);

      await allow({ where: "id = :id", write: true });
      await apply("UPDATE people SET name = name || 'ma'", ada);
      expect(await rows("SELECT name FROM people ORDER BY id")).toEqual([["Alma"], ["Bo"]]);
    });

    it("applies a proposal under the asker's rights as they are at approval", async () => {
      const answer = await previewed("UPDATE people SET name = 'X'", await userCalled("ada"));
      await allow({ where: "id = :id + 1", write: true });
      expect((await approve(answer)).body.code).toBe("change_stale");
      expect(await rows("SELECT id FROM people WHERE name = 'X'")).toEqual([]);
    });
  });
});
