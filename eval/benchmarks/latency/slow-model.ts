import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fenced } from "../../../agents/prompt-text.ts";
import type { Payload } from "../../../models/quirks.ts";

/** A question, and the SQL that the scripted model is to give for it. */
export interface Script {
  question: string;
  sql: string;
}

export interface SlowModel {
  url: string;
  learn(scripts: Script[]): void;
  /** The latest request, and when it arrived by `performance.now`. */
  last(): { payload: Payload; at: number };
  close(): void;
}

/** An endpoint that takes `ms` over each reply, so that all other time is Tabiya's. */
export async function startSlowModel(ms: number): Promise<SlowModel> {
  const known: Script[] = [];
  let last = { payload: { messages: [] } as Payload, at: 0 };

  async function reply(payload: Payload): Promise<string> {
    last = { payload, at: performance.now() };
    const asked = payload.messages.at(-1)?.content ?? "";
    const script = known.findLast(({ question }) => asked.includes(question));
    await sleep(ms);
    const content = script === undefined ? "" : fenced(script.sql);
    return JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }] });
  }

  const server = createServer((incoming, outgoing) => {
    json(incoming)
      .then((payload) => reply(payload as Payload))
      .then((body) => outgoing.writeHead(200, { "content-type": "application/json" }).end(body))
      .catch(() => outgoing.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    learn: (scripts) => known.push(...scripts),
    last: () => last,
    close: () => server.close().closeAllConnections(),
  };
}
