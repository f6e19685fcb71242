import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A loopback endpoint. `respond(body, response)` gives the JSON of a 200, or nothing to answer by hand. */
export async function startEndpoint(respond) {
  const server = createServer(async (request, response) => {
    const reply = await respond(await json(request), response);
    if (reply !== undefined) {
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}

/** Keeps the texts that it is sent, and never answers a request with one that `stalls`. */
export async function startEmbedder() {
  const embedder = await startEndpoint(({ input }) => {
    embedder.texts.push(...input);
    const data = input.map((text, index) => ({ index, embedding: [1, text.length % 7, 2] }));
    return input.some(embedder.stalls) ? undefined : { data };
  });
  return Object.assign(embedder, { texts: [], stalls: () => false });
}

export function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
