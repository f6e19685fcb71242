import { bodyLimit } from "hono/body-limit";
import { TabiyaError } from "../../core/errors.ts";
import { parseJson } from "../../core/parse-json.ts";
import { readSettings } from "../../core/settings.ts";
import { digestOf } from "../../durable-objects/digest.ts";
import { deleteLink, findLink } from "../../durable-objects/slack/links.ts";
import type { Thread } from "../../durable-objects/slack/thread.ts";
import {
  type Arrival,
  readChallenge,
  readClick,
  readCommand,
  readMessage,
  readRemoval,
} from "../../slack/payloads.ts";
import { verifySignature } from "../../slack/signature.ts";
import { NOT_LINKED, WORKING } from "../../slack/wording.ts";
import { type AppContext, router } from "../router.ts";
import { recordInstallation } from "./audit.ts";

const MAX_BODY_BYTES = 1_000_000;

const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new TabiyaError("request_too_large", "A request from Slack may take 1 MB.");
  },
});

/** Slack waits three seconds, so each of these replies as soon as the thread has stored what came. */
export const slackWebhooks = router();

slackWebhooks.post("/slack/events", limitBody, async (c) => {
  const payload = parseJson(await signedBody(c));
  if (payload === undefined) {
    throw new TabiyaError("invalid_request", "The body is not JSON.");
  }
  const challenge = readChallenge(payload);
  if (challenge !== undefined) {
    return c.json({ challenge });
  }

  const removal = readRemoval(payload);
  if (removal !== undefined) {
    await unlink(c, removal);
  }
  const message = readMessage(payload);
  if (message !== undefined) {
    await (await threadOf(c, message))?.hear(message);
  }
  return c.body(null, 200);
});

slackWebhooks.post("/slack/commands", limitBody, async (c) => {
  const form = Object.fromEntries(new URLSearchParams(await bodyText(c)));
  // Slack checks a distributed app's certificate this way, and need not sign the request.
  if (form.ssl_check === "1") {
    return c.body(null, 200);
  }
  const command = readCommand(form, deliveryId(await signedBody(c)));
  if (command === undefined) {
    throw new TabiyaError("invalid_request", "The body is not a slash command.");
  }
  const thread = await threadOf(c, command);
  await thread?.hear(command);
  return c.json({ response_type: "ephemeral", text: thread ? WORKING : NOT_LINKED });
});

slackWebhooks.post("/slack/actions", limitBody, async (c) => {
  const body = await signedBody(c);
  const payload = parseJson(new URLSearchParams(body).get("payload") ?? "");
  const click = readClick(payload, deliveryId(body));
  if (click !== undefined) {
    await (await threadOf(c, click))?.click(click);
  }
  return c.body(null, 200);
});

async function signedBody(c: AppContext): Promise<string> {
  const secret = readSettings(c.env).SLACK_SIGNING_SECRET;
  if (secret === undefined) {
    throw new TabiyaError("misconfigured", "Set SLACK_SIGNING_SECRET to serve Slack.");
  }
  await verifySignature(secret, c.req.raw.headers, await c.req.arrayBuffer());
  return bodyText(c);
}

/** From the bytes, which Hono then keeps for the signature. Its `text()` would keep only the text. */
async function bodyText(c: AppContext): Promise<string> {
  return new TextDecoder().decode(await c.req.arrayBuffer());
}

/** Each command and click has a `trigger_id` of its own, so an equal body is a replay. */
function deliveryId(body: string): string {
  return digestOf(body).slice(0, 32);
}

/** Nothing for a workspace that is not linked. */
async function threadOf(
  c: AppContext,
  { team, thread }: Arrival<unknown>,
): Promise<DurableObjectStub<Thread> | undefined> {
  const link = await findLink(c.env, team);
  c.set("tenant", link?.tenant);
  return link && c.env.SLACK_THREADS.getByName(`${link.tenant}/${team}/${thread}`);
}

async function unlink(c: AppContext, { team, at }: { team: string; at?: Date }): Promise<void> {
  const link = await findLink(c.env, team);
  if (link === undefined) {
    return;
  }
  // A retry can come minutes late, when the app has been installed again.
  const isOvertaken = c.req.header("X-Slack-Retry-Num") && at !== undefined && at < link.linkedAt;
  if (!isOvertaken) {
    await deleteLink(c.env, link);
    await recordInstallation(c, link, "uninstallSlack");
  }
}
