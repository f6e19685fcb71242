import { z } from "zod";
import { parseJson } from "../core/parse-json.ts";
import { type ButtonValue, buttonSchema } from "./blocks.ts";
import type { Outlet } from "./outlet.ts";
import type { Seat } from "./rules.ts";
import { typedText } from "./text.ts";
import type { Provenance } from "./vetting.ts";

/** Something that a person said to Tabiya. */
export interface Utterance {
  seat: Seat;
  provenance: Provenance;
  text: string;
  outlet: Outlet;
  startsThread?: boolean;
  /** True for a reply in a thread that does not mention Tabiya, and so may not be meant for it. */
  isOverheard?: boolean;
}

export interface Click {
  user: string;
  provenance: Provenance;
  button: ButtonValue;
  /** Reaches the one who clicked. */
  outlet: Outlet;
}

export interface Arrival<T> {
  team: string;
  /** Names a thread within its workspace. */
  thread: string;
  /** The same for every delivery of one thing, also under another event's name. */
  id: string;
  content: T;
}

export const slackId = z.string().regex(/^[A-Z][\w-]{0,63}$/, "Give Slack's id, as in C0123ABCD");

const envelopeSchema = z.object({
  type: z.literal("event_callback"),
  team_id: slackId,
  event_time: z.number().optional(),
  is_ext_shared_channel: z.boolean().optional(),
  authorizations: z
    .array(z.object({ team_id: slackId.nullish(), user_id: z.string().optional() }))
    .optional(),
});

const messageSchema = envelopeSchema.extend({
  event: z.object({
    type: z.enum(["app_mention", "message"]),
    // The other subtypes are edits, deletions, joins and bots' messages.
    subtype: z.enum(["thread_broadcast", "file_share"]).nullish(),
    bot_id: z.null().optional(),
    user: slackId,
    user_team: z.string().optional(),
    channel: slackId,
    channel_type: z.string().optional(),
    text: z.string(),
    ts: z.string().max(64),
    thread_ts: z.string().max(64).nullish(),
  }),
});

const removalSchema = envelopeSchema.extend({
  event: z.union([
    z.object({ type: z.literal("app_uninstalled") }),
    z.object({
      type: z.literal("tokens_revoked"),
      tokens: z.object({ bot: z.array(z.string()).min(1) }),
    }),
  ]),
});

const commandSchema = z.object({
  team_id: slackId,
  user_id: slackId,
  channel_id: slackId,
  text: z.string().default(""),
  response_url: z.string().optional(),
});

const clickSchema = z.object({
  type: z.literal("block_actions"),
  team: z.object({ id: slackId }),
  user: z.object({ id: slackId, team_id: z.string().optional() }),
  response_url: z.string().optional(),
  actions: z.tuple([z.object({ value: z.string() })]),
});

export function readChallenge(payload: unknown): string | undefined {
  const schema = z.object({ type: z.literal("url_verification"), challenge: z.string() });
  return schema.safeParse(payload).data?.challenge;
}

/** The workspace that has removed the app, and when. */
export function readRemoval(payload: unknown): { team: string; at?: Date } | undefined {
  const { data } = removalSchema.safeParse(payload);
  const at = data?.event_time === undefined ? undefined : new Date(data.event_time * 1000);
  return data && { team: data.team_id, at };
}

/** Nothing for an event that is not a person speaking to Tabiya. */
export function readMessage(payload: unknown): Arrival<Utterance> | undefined {
  const { data } = messageSchema.safeParse(payload);
  const installation = data?.authorizations?.[0];
  if (data === undefined || data.event.user === installation?.user_id) {
    return undefined;
  }
  const { type, user, channel, text, ts, thread_ts } = data.event;
  const isDirect = data.event.channel_type === "im";
  const isOverheard = type === "message" && !isDirect;
  // A message that mentions Tabiya also comes as `app_mention`. One that mentions others is for them.
  if (isOverheard && (!thread_ts || text.includes("<@"))) {
    return undefined;
  }

  // In a shared channel, `team_id` can be the speaker's workspace.
  const team = installation?.team_id ?? data.team_id;
  const thread = thread_ts ?? ts;
  const content: Utterance = {
    seat: { team, user, channel, via: isDirect ? "direct" : "channel" },
    provenance: { isShared: data.is_ext_shared_channel, userTeam: data.event.user_team },
    text: typedText(withoutAddress(text, installation?.user_id)),
    outlet: { channel, thread },
    startsThread: thread === ts,
    isOverheard,
  };
  return { team, thread: `${channel}/${thread}`, id: ts, content };
}

/** A command is in no thread, so `id` names one of its own. */
export function readCommand(form: unknown, id: string): Arrival<Utterance> | undefined {
  const { data } = commandSchema.safeParse(form);
  if (data === undefined) {
    return undefined;
  }
  const { team_id: team, user_id: user, channel_id: channel } = data;
  const content: Utterance = {
    seat: { team, user, channel, via: "command" },
    provenance: {},
    text: typedText(data.text),
    outlet: { channel: user, responseUrl: data.response_url },
  };
  return { team, thread: id, id, content };
}

export function readClick(payload: unknown, id: string): Arrival<Click> | undefined {
  const { data } = clickSchema.safeParse(payload);
  const button = buttonSchema.safeParse(parseJson(data?.actions[0].value)).data;
  if (data === undefined || button === undefined) {
    return undefined;
  }
  const { id: user, team_id: userTeam } = data.user;
  const outlet = { channel: user, responseUrl: data.response_url };
  const content = { user, provenance: { userTeam }, button, outlet };
  return { team: data.team.id, thread: button.thread, id, content };
}

function withoutAddress(text: string, bot: string | undefined): string {
  return text.replace(/^\s*<@[^>]+>[\s,:]*/, "").replaceAll(`<@${bot}>`, "");
}
