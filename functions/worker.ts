import postgresParser from "libpg-query/wasm/libpg-query.wasm";
import { usePostgresParser } from "../sql/postgres/parser.ts";
import { app } from "./app.ts";

export { Conversation } from "../durable-objects/conversation/conversation.ts";
export { Database } from "../durable-objects/database/database.ts";
export { HostedFile } from "../durable-objects/hosted-file.ts";
export { Ledger } from "../durable-objects/meter/ledger.ts";
export { Meter } from "../durable-objects/meter/meter.ts";
export { SlackThread } from "./slack/thread.ts";

usePostgresParser(postgresParser);

export default app;
