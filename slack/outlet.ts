import { type Message, simplified } from "./blocks.ts";
import { SlackError, type WebApi } from "./web-api.ts";

const BLOCKS_REFUSED = /^(invalid_blocks|invalid_attachments|msg_(blocks_)?too_long)/;
const MESSAGE_GONE = /^(message_not_found|cant_update_message|edit_window_closed)$/;

const UNPARSED = { parse: "none", link_names: false } as const;
const INERT = { ...UNPARSED, mrkdwn: false, unfurl_links: false, unfurl_media: false };

/** Where messages go. */
export interface Outlet {
  /** A channel's id, or a user's for a direct message. */
  channel: string;
  thread?: string;
  /** The message to replace. */
  ts?: string;
  /** Reaches the one who sent a command. `channel` stands in for it once it has expired. */
  responseUrl?: string;
}

/** Replaces the outlet's message, or posts one. Returns the outlet that would replace that in turn. */
export function show(slack: WebApi, outlet: Outlet, message: Message): Promise<Outlet> {
  return orSimplified(message, async (content) => {
    const { channel, thread, ts } = outlet;
    if (await responded(slack, outlet, { ...content, replace_original: true })) {
      return outlet;
    }
    if (ts !== undefined && (await updated(slack, channel, ts, content))) {
      return outlet;
    }
    const request = { channel, thread_ts: thread, ...content, ...INERT };
    const posted = await slack.call("chat.postMessage", request);
    return { channel: posted.channel ?? channel, thread, ts: posted.ts };
  });
}

/** Adds a message that only one person sees. */
export function whisper(
  slack: WebApi,
  outlet: Outlet,
  user: string,
  message: Message,
): Promise<void> {
  return orSimplified(message, async (content) => {
    const { channel, thread } = outlet;
    if (await responded(slack, outlet, { ...content, replace_original: false })) {
      return;
    }
    const request = { channel, thread_ts: thread, ...content };
    await (channel === user
      ? slack.call("chat.postMessage", { ...request, ...INERT })
      : slack.call("chat.postEphemeral", { ...request, ...UNPARSED, user }));
  });
}

async function orSimplified<T>(
  { text, blocks }: Message,
  send: (message: Message) => Promise<T>,
): Promise<T> {
  try {
    return await send({ text, blocks });
  } catch (error) {
    if (error instanceof SlackError && BLOCKS_REFUSED.test(error.code)) {
      return send(simplified({ text, blocks }));
    }
    throw error;
  }
}

async function responded(slack: WebApi, { responseUrl }: Outlet, body: object): Promise<boolean> {
  if (responseUrl === undefined) {
    return false;
  }
  try {
    await slack.respond(responseUrl, { ...body, ...INERT, response_type: "ephemeral" });
    return true;
  } catch (error) {
    const isFinal = error instanceof SlackError && error.retryAfterSeconds === undefined;
    if (isFinal && !BLOCKS_REFUSED.test(error.code)) {
      return false;
    }
    throw error;
  }
}

async function updated(
  slack: WebApi,
  channel: string,
  ts: string,
  message: Message,
): Promise<boolean> {
  try {
    await slack.call("chat.update", { channel, ts, ...message, ...UNPARSED });
    return true;
  } catch (error) {
    if (error instanceof SlackError && MESSAGE_GONE.test(error.code)) {
      return false;
    }
    throw error;
  }
}
