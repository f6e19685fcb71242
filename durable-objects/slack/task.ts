import { TabiyaError } from "../../core/errors.ts";
import type { Message } from "../../slack/blocks.ts";
import type { Outlet } from "../../slack/outlet.ts";
import type { Click, Utterance } from "../../slack/payloads.ts";
import { type Grant, grantFor, type Seat } from "../../slack/rules.ts";
import type { WebApi } from "../../slack/web-api.ts";
import { digestOf } from "../digest.ts";
import type { Link } from "./links.ts";
import { type Serve, TabiyaApi } from "./tabiya-api.ts";
import type { ThreadStore } from "./thread-store.ts";

/** A question that was admitted. */
export interface Exchange {
  seat: Seat;
  /** A digest of the rights that it was admitted under. */
  rights: string;
  outlet: Outlet;
  /** As it was typed, also when a button has since replied to a clarification. */
  question: string;
}

export interface Answered extends Exchange {
  answer: string;
  approvedBy?: string;
}

/**
 * What is next to do for one message or click. A task gives the one after it, which is stored before
 * it starts, so a restart or a retry repeats one task at most.
 */
export type Task =
  | { kind: "admit"; utterance: Utterance }
  | { kind: "acknowledge"; exchange: Exchange; text: string }
  | { kind: "ask"; exchange: Exchange; text: string; conversation?: string }
  | { kind: "present"; exchange: Answered }
  | { kind: "upload"; exchange: Answered }
  | { kind: "share"; exchange: Answered; file: string }
  | { kind: "click"; click: Click }
  /** With `to`, only that person sees it. Without, it replaces the outlet's message. */
  | { kind: "tell"; outlet: Outlet; message: Message; to?: string };

export type TaskOf<Kind extends Task["kind"]> = Extract<Task, { kind: Kind }>;

export interface TaskContext {
  /** As it is now. It is read again for each task. */
  link: Link;
  slack: WebApi;
  serve: Serve;
  store: ThreadStore;
  thread: string;
  /** The message or click that the task is for. */
  job: string;
}

export function rightsOf({ tenant, rules }: Link, seat: Seat): string {
  return digestOf([tenant, grantFor(rules, seat)]);
}

/** Fails if the link no longer gives the asker the rights that they asked under. */
export function grantOf({ link }: TaskContext, { seat, rights }: Exchange): Grant {
  if (rightsOf(link, seat) !== rights) {
    throw new TabiyaError("forbidden", "The rights that hold here have changed. Ask again.");
  }
  return grantFor(link.rules, seat);
}

export function apiFor(context: TaskContext, grant: Grant, user: string): TabiyaApi {
  const { tenant, team } = context.link;
  return new TabiyaApi(context.serve, { tenant, grant, actor: `slack:${team}:${user}` });
}

export function askersApi(context: TaskContext, exchange: Exchange): TabiyaApi {
  return apiFor(context, grantOf(context, exchange), exchange.seat.user);
}
