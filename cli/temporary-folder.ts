import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onExit } from "./cleanup.ts";

/** A new folder, which is removed when the command ends. */
export function temporaryFolder(): string {
  const path = mkdtempSync(join(tmpdir(), "tabiya-"));
  // Also run when a library ends the process on a signal, so it must be synchronous.
  const remove = (): void => rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  onExit(remove);
  process.once("exit", remove);
  return path;
}
