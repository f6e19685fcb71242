import { createInterface } from "node:readline";
import { show } from "../output/terminal.ts";

const PROMPT = "> ";

/** The lines that are typed or piped in. Piped ones are echoed, so that the output reads as a dialogue. */
export async function* typedLines(): AsyncIterable<string> {
  const terminal = process.stdin.isTTY === true;
  const reader = createInterface({
    input: process.stdin,
    output: terminal ? process.stderr : undefined,
    terminal,
    prompt: `\n${PROMPT}`,
  });
  let isOpen = true;
  reader.once("close", () => {
    isOpen = false;
  });
  // In a terminal the reader takes Ctrl-C for itself, and the command would wait for its answer.
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));

  try {
    reader.prompt();
    for await (const typed of reader) {
      const line = typed.trim();
      if (line !== "") {
        if (!(terminal && process.stdout.isTTY)) {
          show(`\n${PROMPT}${line}`);
        }
        yield line;
      }
      if (isOpen) {
        reader.prompt();
      }
    }
  } finally {
    reader.close();
  }
}
