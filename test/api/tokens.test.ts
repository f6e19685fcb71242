import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeJwt, decodeProtectedHeader, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { newShop, ORDERS, OWN_ORDERS } from "../support/customers.ts";
import { ADMIN_TOKEN, client } from "../support/http.ts";
import { sqlBlock } from "../support/scripted-model.ts";
import { startService } from "../support/service.ts";

const ITEMS = "SELECT item FROM orders";

let service;
let shop;
beforeAll(async () => {
  service = await startService({ settings: { TABIYA_SECRET_KEY: "" } });
  service.model.say(sqlBlock(ITEMS));
  shop = await newShop(service.url);
});
afterAll(() => service.stop());

const codeFor = async (token) => (await client(service.url, token).query("shop", ITEMS)).body.code;

describe("an end user's token", () => {
  it("carries its role and claims", async () => {
    const user = await shop.user({ claims: { customer: 8 } });
    expect((await user.query("shop", ITEMS)).body.rows).toEqual([["teapot"]]);
    expect((await user.ask("shop", "My items?")).body.rows).toEqual([["teapot"]]);
  });

  it("reaches no other database, nor its subject's answers there", async () => {
    await shop.upload("other", "shop.sqlite", ORDERS, { like: "shop" });
    const here = await shop.user({ subject: "ann" });
    const there = await shop.user({ subject: "ann", database: "other" });
    const { body: answer } = await there.ask("other", "My items?");
    expect(answer.status).toBe("answered");

    const attempts = [
      await here.query("other", ITEMS),
      await here.query("%6Fther", ITEMS),
      await here.get("/v1/databases/other"),
      await here.get(`/v1/answers/${answer.id}`),
      await here.get(`/v1/conversations/${answer.conversation}`),
      await here.delete(`/v1/conversations/${answer.conversation}`),
    ];
    expect(attempts.map(({ status }) => status)).toEqual(attempts.map(() => 404));
  });

  it("shares answers with tokens of its subject, and with no other", async () => {
    const unnamed = await shop.user();
    const { body: ofUnnamed } = await unnamed.ask("shop", "My items?");
    const { body: ofBob } = await (await shop.user({ subject: "bob" })).ask("shop", "My items?");
    const read = async (user, { id }) => (await user.get(`/v1/answers/${id}`)).status;

    expect(await read(unnamed, ofUnnamed)).toBe(200);
    expect(await read(await shop.user({ subject: "bob" }), ofBob)).toBe(200);
    expect(await read(await shop.user(), ofUnnamed)).toBe(404);
    expect(await read(unnamed, ofBob)).toBe(404);
    await expect(shop.user({ subject: unnamed.subject })).rejects.toThrow(/must not begin/);
  });

  it("expires", async () => {
    const user = await shop.user({ expiresIn: 1 });
    await sleep(Date.parse(user.expiresAt) - Date.now() + 20);
    expect(await codeFor(user.token)).toBe("token_expired");
  });

  it("ends with the key that made it", async () => {
    const tenant = await newShop(service.url);
    const { token } = await tenant.user();
    const keys = `/v1/tenants/${tenant.id}/keys`;
    const [first] = (await tenant.get(keys)).body.keys;

    const second = (await tenant.post(`${keys}/${first.id}/rotate?graceSeconds=600`)).body;
    const later = await client(service.url, second.apiKey).post("/v1/tokens", tenant.rights);
    expect(await codeFor(token)).toBeUndefined();

    await service.admin.delete(`${keys}/${first.id}`);
    expect(await codeFor(token)).toBe("unauthorized");
    expect(await codeFor(later.body.token)).toBeUndefined();

    await service.admin.post(`${keys}/${second.id}/rotate`);
    expect(await codeFor(later.body.token)).toBe("unauthorized");
  });

  it("outlives a new upload, but not its database", async () => {
    const tenant = await newShop(service.url);
    const { token } = await tenant.user();
    await tenant.upload("shop", "shop.sqlite", ORDERS);
    expect(await codeFor(token)).toBeUndefined();

    await tenant.delete("/v1/databases/shop");
    await tenant.upload("shop", "shop.sqlite", ORDERS);
    await tenant.put("/v1/databases/shop/policy", OWN_ORDERS);
    expect(await codeFor(token)).toBe("unauthorized");
    expect(await codeFor((await tenant.user()).token)).toBeUndefined();
  });

  it("cannot be altered, or signed with any one stored secret", async () => {
    const { token } = await shop.user();
    const [head, , signature] = token.split(".");
    const payload = { ...decodeJwt(token), claims: { customer: 8 } };
    const encoded = Buffer.from(JSON.stringify(payload)).toString("base64url");
    const header = decodeProtectedHeader(token);
    const unsigned = Buffer.from(JSON.stringify({ ...header, alg: "none" })).toString("base64url");
    const signedWith = (secret) =>
      new SignJWT(payload).setProtectedHeader(header).sign(Buffer.from(secret));

    const forgeries = [
      `${head}.${encoded}.${signature}`,
      `${head}.${encoded}.!`,
      `${unsigned}.${encoded}.`,
      new UnsecuredJWT(payload).encode(),
      await signedWith(createHash("sha256").update(shop.token).digest("hex")),
      await signedWith(ADMIN_TOKEN),
      "a.b.c",
      ".",
    ];
    expect(await Promise.all(forgeries.map(codeFor))).toEqual(forgeries.map(() => "unauthorized"));
  });
});

it.each([
  [{ role: "owner" }, 400, /no role/],
  [{ database: "nope" }, 404, /"nope"/],
  [{ expiresIn: 86_401 }, 400, /^expiresIn/],
  [{ expiresIn: 0 }, 400, /^expiresIn/],
  [{ timezone: "Mars/Olympus" }, 400, /IANA/],
  [{ subject: "" }, 400, /^subject/],
  [{ subject: "\ud800" }, 400, /Unicode/],
  [{ claims: { customer: 2 ** 53 } }, 400, /as text/],
  [{ claims: { customer: { id: 7 } } }, 400, /^claims.customer/],
  [{ claims: { customer: "x".repeat(6_000) } }, 400, /5 KB/],
  [{ claim: { customer: 7 } }, 400, /"claim"/],
])("refuses to make a token with bad input %#", async (more, status, detail) => {
  const { body } = await shop.post("/v1/tokens", { ...shop.rights, ...more });
  expect(body).toMatchObject({ status, detail: expect.stringMatching(detail) });
});

describe("a browser", () => {
  const APP = "https://app.example.com";
  const OTHERS = "https://others.example.com";
  const allowed = ({ headers }) => headers.get("access-control-allow-origin");
  const preflight = (origin) =>
    client(service.url).send("OPTIONS", "/v1/databases/shop/ask", undefined, {
      origin,
      "access-control-request-method": "POST",
    });

  beforeAll(async () => {
    await shop.put("/v1/tenants/me/origins", { origins: ["HTTPS://App.Example.com:443/", APP] });
    await service.tenant.put("/v1/tenants/me/origins", { origins: [OTHERS] });
  });

  it("passes a preflight only from an allowed origin", async () => {
    expect((await shop.get("/v1/tenants/me/origins")).body).toEqual({ origins: [APP] });
    const reply = await preflight(APP);
    expect([reply.status, allowed(reply)]).toEqual([204, APP]);
    expect(reply.headers.get("access-control-allow-headers")).toContain("Authorization");
    expect(allowed(await preflight("https://app.example.com.evil.test"))).toBeNull();
    expect(allowed(await preflight("null"))).toBeNull();
  });

  it("can read answers, streams, exports and errors", async () => {
    const user = await shop.user();
    const from = { origin: APP };
    const answer = await user.ask("shop", "My items?", {}, from);
    const replies = [
      answer,
      await user.ask("shop", "My items?", {}, { ...from, accept: "text/event-stream" }),
      await user.get(`/v1/answers/${answer.body.id}/export`, from),
      await user.ask("shop", "", {}, from),
      await client(service.url, "a.b.c").ask("shop", "My items?", {}, from),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 200, 400, 401]);
    expect(replies.map(allowed)).toEqual(replies.map(() => APP));
    expect(answer.headers.get("access-control-expose-headers")).toContain("Retry-After");
    expect(answer.headers.get("vary")).toContain("Origin");
  });

  it("is refused on another tenant's origin, and served on Tabiya's own", async () => {
    const user = await shop.user();
    const refused = await user.ask("shop", "My items?", {}, { origin: OTHERS });
    expect([refused.status, allowed(refused)]).toEqual([403, null]);
    expect((await user.ask("shop", "My items?", {}, { origin: service.url })).status).toBe(200);

    const withKey = await shop.get("/v1/databases", { origin: OTHERS });
    expect([withKey.status, allowed(withKey)]).toEqual([200, null]);
  });

  it.each(["*", "null", "app.example.com", "https://*.example.com", `${APP}/page`, "file:///"])(
    "cannot be allowed as %s",
    async (origin) => {
      expect((await shop.put("/v1/tenants/me/origins", { origins: [origin] })).status).toBe(400);
    },
  );
});
