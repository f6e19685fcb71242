import { createHmac, randomUUID } from "node:crypto";
import { expect, vi } from "vitest";
import { ADMIN_TOKEN, client } from "../support/http.ts";
import { textsOf } from "./block-limits.ts";
import { BOT_TOKEN } from "./stand-in.ts";

export const SIGNING_SECRET = "signing secret for tests";

let serial = 0;
const nextTs = () => `1700000000.${String(++serial).padStart(6, "0")}`;

export const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

export const wordsOf = (message) => textsOf(message).join("\n");

export const tableOf = ({ blocks }) =>
  blocks.find(({ type }) => type === "table")?.rows.map((row) => row.map(({ text }) => text));

export const buttonsOf = ({ blocks }) =>
  blocks.find(({ type }) => type === "actions")?.elements ?? [];

export function signed(body, { secret = SIGNING_SECRET, age = 0, timestamp } = {}) {
  const at = timestamp ?? String(Math.round(Date.now() / 1000) - age);
  const signature = createHmac("sha256", secret).update(`v0:${at}:${body}`).digest("hex");
  return { "x-slack-request-timestamp": at, "x-slack-signature": `v0=${signature}` };
}

/** People in a new workspace, with a channel of its own. With `rules`, it is linked to the tenant. */
export async function newWorkspace(url, slack, tenant, rules) {
  const team = `T${++serial}`;
  const channel = `C${serial}`;
  const path = `/v1/tenants/${tenant.id}/slack/${team}`;
  if (rules) {
    const link = { botToken: BOT_TOKEN, database: "shop", ...rules };
    const { status, text } = await client(url, ADMIN_TOKEN).put(path, link);
    expect(status, text).toBe(200);
  }

  const send = (route, body, headers) =>
    client(url).post(`/slack/${route}`, body, { ...signed(body), ...headers });
  const form = (route, fields) => send(route, String(new URLSearchParams(fields)));

  function event(event, envelope, headers) {
    const authorizations = [{ team_id: team, user_id: "UBOT", is_bot: true }];
    const common = { type: "event_callback", team_id: team, event_id: `Ev${event.ts}` };
    return send(
      "events",
      JSON.stringify({ ...common, authorizations, event, ...envelope }),
      headers,
    );
  }

  const mention = (text, more) => ({
    type: "app_mention",
    user: "UANN",
    channel,
    text: `<@UBOT> ${text}`,
    ts: nextTs(),
    ...more,
  });

  /** Does something, and gives the first finished message that follows and fits. */
  async function replyTo(action, fits = () => true) {
    const before = new Map(slack.messages.map((message) => [message, JSON.stringify(message)]));
    expect((await action()).status).toBe(200);
    return eventually(() => {
      const reply = slack.messages.find(
        (message) =>
          before.get(message) !== JSON.stringify(message) &&
          !message.text.startsWith("Working") &&
          fits(message),
      );
      expect(reply).toBeDefined();
      return reply;
    });
  }

  function command(text, more) {
    const { user_id = "UANN", channel_id = channel } = more ?? {};
    const response_url = slack.responseUrl(channel_id, user_id);
    const fields = { team_id: team, user_id, channel_id, text, response_url };
    return form("commands", { ...fields, command: "/tabiya", trigger_id: randomUUID(), ...more });
  }

  function click(message, label, user = "UANN") {
    const { action_id, value } = buttonsOf(message).find(({ text }) => text.text.includes(label));
    const payload = {
      type: "block_actions",
      team: { id: team },
      user: { id: user },
      trigger_id: randomUUID(),
      response_url: slack.responseUrl(message.channel, user),
      actions: [{ type: "button", action_id, value }],
    };
    return form("actions", { payload: JSON.stringify(payload) });
  }

  return {
    team,
    channel,
    path,
    event,
    mention,
    command,
    replyTo,
    ask: (text, more, fits) => replyTo(() => event(mention(text, more)), fits),
    press: (message, label, user) => replyTo(() => click(message, label, user)),
    messages: () => slack.messages.filter((message) => message.channel === channel),
  };
}
