import { type Rules, type Seat, termsIn } from "./rules.ts";
import { SlackError, type WebApi } from "./web-api.ts";

/** What a payload itself says about where it came from. */
export interface Provenance {
  isShared?: boolean;
  userTeam?: string;
}

export type Verdict = "admitted" | "bot" | "guest" | "shared";

/** Whether somebody may ask here. A lookup that Slack refuses is thrown, and so admits nobody. */
export async function vet(
  slack: WebApi,
  rules: Rules,
  seat: Seat,
  provenance: Provenance,
): Promise<Verdict> {
  const { allowGuests, allowShared } = termsIn(rules, seat.channel);
  const [standing, isBarred] = await Promise.all([
    standingOf(slack, seat, provenance),
    !allowShared && (provenance.isShared || isShared(slack, seat)),
  ]);
  if (standing === "bot") {
    return "bot";
  }
  if (isBarred) {
    return "shared";
  }
  const isNamed = Object.hasOwn(rules.users, seat.user);
  return standing === "member" || allowGuests || isNamed ? "admitted" : "guest";
}

/** Somebody from another organisation counts as a guest. */
async function standingOf(
  slack: WebApi,
  seat: Seat,
  { userTeam }: Provenance,
): Promise<"member" | "guest" | "bot"> {
  const { user = {} } = await slack.call("users.info", { user: seat.user });
  if (user.is_bot || seat.user === "USLACKBOT") {
    return "bot";
  }
  const teams = [user.team_id ?? userTeam ?? seat.team, ...(user.enterprise_user?.teams ?? [])];
  const isOutsider = user.is_stranger || !teams.includes(seat.team);
  return isOutsider || user.is_restricted || user.is_ultra_restricted ? "guest" : "member";
}

async function isShared(slack: WebApi, seat: Seat): Promise<boolean> {
  if (seat.via === "direct" || seat.channel.startsWith("D")) {
    return false;
  }
  try {
    const { channel } = await slack.call("conversations.info", { channel: seat.channel });
    return Boolean(channel?.is_ext_shared || channel?.is_pending_ext_shared);
  } catch (error) {
    // A command also works where Tabiya is no member, and only its asker sees the answer.
    const isHidden = error instanceof SlackError && error.code === "channel_not_found";
    if (isHidden && seat.via === "command") {
      return false;
    }
    throw error;
  }
}
