import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { startD1Rest } from "../support/d1-rest.ts";

/** D1's REST API behind a relay. `around(statements, run)` may delay, drop or replace each reply. */
export async function startD1Relay(d1) {
  const rest = await startD1Rest(d1);
  const relay = { ...rest, around: (_statements, run) => run() };

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const run = async () => {
      const headers = { authorization: request.headers.authorization };
      const reply = await fetch(new URL(request.url, rest.apiUrl), {
        method: "POST",
        headers,
        body,
      });
      return [reply.status, await reply.json()];
    };
    const statements = JSON.parse(body).batch.map(({ sql }) => sql);
    const [status, reply] = await relay.around(statements, run);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  relay.apiUrl = `http://127.0.0.1:${server.address().port}/client/v4`;
  relay.close = () => {
    server.close().closeAllConnections();
    return rest.close();
  };
  return relay;
}

export const isApplying = (statements) => statements.at(-1).startsWith("UPDATE _tabiya_changes");
