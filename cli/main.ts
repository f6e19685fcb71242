import { Command, CommanderError } from "commander";
import { type Failure, reportFailure } from "../core/errors.ts";
import manifest from "../package.json" with { type: "json" };
import { cleanUp, interrupted } from "./cleanup.ts";
import { askCommand } from "./commands/ask.ts";
import { chatCommand } from "./commands/chat.ts";
import { connectCommand } from "./commands/connect.ts";
import { demoCommand } from "./commands/demo.ts";
import { compareCommand, evalCommand } from "./commands/eval.ts";
import { exportCommand } from "./commands/export.ts";
import { importCommand } from "./commands/import.ts";
import { knowledgeCommand } from "./commands/knowledge.ts";
import { serveCommand } from "./commands/serve.ts";
import { note, showJson } from "./output/terminal.ts";

const program = new Command("tabiya")
  .description(manifest.description)
  .version(manifest.version)
  .exitOverride();

const commands = [
  askCommand,
  chatCommand,
  serveCommand,
  importCommand,
  connectCommand,
  exportCommand,
  knowledgeCommand,
  evalCommand,
  compareCommand,
  demoCommand,
];
for (const command of commands) {
  program.addCommand(command().exitOverride());
}

async function run(): Promise<number> {
  try {
    await program.parseAsync();
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) {
      // Commander has printed its own message.
      return error.exitCode === 0 ? 0 : fail({ code: "invalid_request", message: error.message });
    }
    const failure = reportFailure(error);
    note(`error: ${failure.message}`);
    return fail(failure);
  }
}

function fail({ code, message }: Failure): number {
  if (process.argv.includes("--json")) {
    showJson({ code, detail: message });
  }
  return 1;
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", () => {});

const status = await Promise.race([run(), interrupted()]);
await cleanUp();
process.stdout.write("", () => process.exit(status));
