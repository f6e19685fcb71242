import { Command } from "commander";
import { Api, jsonPayload } from "../api.ts";
import { show, showJson } from "../output/terminal.ts";
import { DataFolder, DEFAULT_DATA_FOLDER } from "../runtime/data-folder.ts";
import { startServer } from "../runtime/server.ts";
import { localWorkspace } from "../workspace.ts";
import { integerBetween, jsonFlag, modelFlag } from "./flags.ts";

const KEYS = "/v1/tenants/me/keys";
const LINK_KEY_NAME = "console link";

export interface ServeFlags {
  port: number;
  data: string;
  model?: string;
  json?: boolean;
}

export function serveCommand(): Command {
  return serveFlags(new Command("serve"))
    .description("run Tabiya on 127.0.0.1")
    .addOption(jsonFlag())
    .action(async (flags: ServeFlags) => {
      const folder = new DataFolder(flags.data);
      const { url } = await startServer(folder, {
        port: flags.port,
        serving: true,
        model: { local: flags.model },
      });

      // A token that was set is the caller's own secret, and stays out of their logs.
      const adminToken = process.env.TABIYA_ADMIN_TOKEN ? undefined : folder.adminToken();
      if (flags.json) {
        showJson({ url, data: folder.path, adminToken });
      } else {
        const link = await consoleLink(folder);
        show(`Tabiya is serving ${url}, with its state in ${folder.path}.`);
        show(adminToken ? `Admin token: ${adminToken}` : "The admin token is TABIYA_ADMIN_TOKEN.");
        show(`\nOpen the console, already signed in:\n\n  ${link}\n`);
      }
      await serveUntilInterrupted();
    });
}

export function serveFlags(command: Command): Command {
  return command
    .option("--port <port>", "the port, or 0 for any free one", integerBetween(0, 65_535), 8787)
    .option("--data <folder>", "where state is kept", DEFAULT_DATA_FOLDER)
    .addOption(modelFlag());
}

export function serveUntilInterrupted(): Promise<never> {
  return new Promise(() => {});
}

/**
 * A link that signs in as the folder's own tenant. Its key replaces that of the last link, so that
 * what stays in a terminal's log or a browser's history stops working.
 */
export async function consoleLink(folder: DataFolder, database?: string): Promise<string> {
  await localWorkspace(folder);
  const { url = "", tenant } = folder.read();
  const api = new Api(url, tenant?.apiKey ?? "");

  type Key = { id: string; name: string; revokedAt: string | null };
  const { keys } = await api.json<{ keys: Key[] }>("GET", KEYS);
  const last = keys.find(({ name, revokedAt }) => name === LINK_KEY_NAME && revokedAt === null);
  const { apiKey } = await (last === undefined
    ? api.json<{ apiKey: string }>("POST", KEYS, jsonPayload({ name: LINK_KEY_NAME }))
    : api.json<{ apiKey: string }>("POST", `${KEYS}/${last.id}/rotate`));
  return `${url}/#key=${apiKey}${database === undefined ? "" : `&to=/databases/${database}`}`;
}
