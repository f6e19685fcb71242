import { Command } from "commander";
import { TabiyaError } from "../../core/errors.ts";
import { showAnswer, showStep } from "../output/answer.ts";
import { note, show } from "../output/terminal.ts";
import { DataFolder } from "../runtime/data-folder.ts";
import { startServer } from "../runtime/server.ts";
import { loadShop } from "../sample/load-shop.ts";
import { localWorkspace, untilStudied } from "../workspace.ts";
import { type ServeFlags, serveFlags, serveUntilInterrupted } from "./serve.ts";

const DATABASE = "sample-shop";
const QUESTION = "How many customers are there?";

export function demoCommand(): Command {
  return serveFlags(new Command("demo"))
    .description("load a sample shop, answer a question about it, and keep serving")
    .action(async (flags: ServeFlags) => {
      const folder = new DataFolder(flags.data);
      const model = { local: flags.model };
      const { url, miniflare } = await startServer(folder, {
        port: flags.port,
        model,
        serving: true,
      });

      await loadShop(await miniflare.getD1Database("SAMPLE"));
      const workspace = await localWorkspace(folder);
      await workspace.connect(DATABASE, { kind: "d1", binding: "SAMPLE" });
      const { tables } = await untilStudied(workspace.tenant(), DATABASE);
      show(`\nThe sample shop has ${tables.map(({ name }) => name).join(", ")}.\n\n${QUESTION}\n`);

      try {
        showAnswer(await workspace.tenant().ask(DATABASE, { question: QUESTION }, showStep));
      } catch (error) {
        if (!(error instanceof TabiyaError)) {
          throw error;
        }
        note(error.message);
      }

      show(`
Tabiya is serving ${url} until you press Ctrl-C. Ask it something else:

  curl ${url}/v1/databases/${DATABASE}/ask \\
    -H 'Authorization: Bearer ${folder.read().tenant?.apiKey}' \\
    -H 'Content-Type: application/json' \\
    -d '{"question": "Which five products cost the most?"}'
`);
      await serveUntilInterrupted();
    });
}
