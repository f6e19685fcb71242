import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { messageOf } from "../../../core/errors.ts";
import type { ChatMessage } from "../../../core/model.ts";

export interface Listener {
  url: string;
  close(): void;
}

/** A chat endpoint on loopback, through which a peer's requests can be seen. */
export async function listen(
  reply: (request: { messages: ChatMessage[] }) => Promise<object>,
): Promise<Listener> {
  const server = createServer(async (request, response) => {
    response.setHeader("content-type", "application/json");
    try {
      const body = (await json(request)) as { messages: ChatMessage[] };
      response.end(JSON.stringify(await reply(body)));
    } catch (error) {
      // Clients do not retry a 400, so each request is counted once.
      response.writeHead(400).end(JSON.stringify({ error: { message: messageOf(error) } }));
    }
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}
