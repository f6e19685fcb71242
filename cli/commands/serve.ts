import { Command } from "commander";
import { show, showJson } from "../output/terminal.ts";
import { DataFolder, DEFAULT_DATA_FOLDER } from "../runtime/data-folder.ts";
import { startServer } from "../runtime/server.ts";
import { integerBetween, jsonFlag, modelFlag } from "./flags.ts";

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
        show(`Tabiya is serving ${url}, with its state in ${folder.path}.`);
        show(adminToken ? `Admin token: ${adminToken}` : "The admin token is TABIYA_ADMIN_TOKEN.");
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
