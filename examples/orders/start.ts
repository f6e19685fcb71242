import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { serve } from "@hono/node-server";
import { Tabiya } from "tabiya/client";
import { ordersApp } from "./app.ts";
import { startLocalTabiya } from "./local-tabiya.ts";
import { setUp } from "./set-up.ts";

const { TABIYA_URL, TABIYA_API_KEY = "", PORT = "3000" } = process.env;

const service = TABIYA_URL ? { url: TABIYA_URL, token: TABIYA_API_KEY } : await startLocalTabiya();
const tabiya = new Tabiya(service);

const { fetch } = ordersApp(tabiya, new URL(service.url).origin);
const server = serve({ fetch, hostname: "127.0.0.1", port: Number(PORT) });
await once(server, "listening");

const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
await setUp(tabiya, origin);
console.log(`The shop is at ${origin} until you press Ctrl-C.`);
