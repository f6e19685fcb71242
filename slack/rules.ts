import type { Claim, EndUser } from "../core/rights.ts";

type Claims = Record<string, Claim>;

/** What holds in a workspace. A channel may change any of it. */
export interface Terms {
  database: string;
  /** Null reads the whole database. */
  role: string | null;
  claims: Claims;
  /** The ids of those who may approve a change. */
  approvers: string[];
  allowGuests: boolean;
  allowShared: boolean;
}

export interface Rules extends Terms {
  channels: Record<string, Partial<Terms>>;
  users: Record<string, Pick<Terms, "role" | "claims">>;
}

/** Who speaks to Tabiya, and where. */
export interface Seat {
  team: string;
  user: string;
  channel: string;
  via: "channel" | "direct" | "command";
}

/** The rights that a question is answered under. */
export interface Grant {
  database: string;
  /** Absent for the whole database. */
  user?: EndUser;
  /** The one person who may see the answer. Absent when it is for the whole channel. */
  onlyFor?: string;
}

export function termsIn(rules: Rules, channel: string): Terms {
  const { channels, users: _users, ...workspace } = rules;
  return { ...workspace, ...channels[channel] };
}

/**
 * Everybody in a channel reads its answers, so those run under the channel's rights, and the channel is
 * their subject. Whatever runs under a person's own rights is shown to that person alone.
 */
export function grantFor(rules: Rules, seat: Seat): Grant {
  const own = rules.users[seat.user];
  const { database, role, claims } = { ...termsIn(rules, seat.channel), ...own };
  const onlyFor = own !== undefined || seat.via !== "channel" ? seat.user : undefined;
  const subject = `slack:${seat.team}:${onlyFor ?? seat.channel}`;
  const user = role === null ? undefined : { subject, database, role, claims };
  return { database, user, onlyFor };
}
