import { cleanUp, interrupted } from "../../cli/cleanup.ts";
import { DataFolder } from "../../cli/runtime/data-folder.ts";
import { startServer } from "../../cli/runtime/server.ts";
import { temporaryFolder } from "../../cli/temporary-folder.ts";
import { localWorkspace } from "../../cli/workspace.ts";

/** A Tabiya that lasts until Ctrl-C, so that the example runs by itself. Your app needs none of this. */
export async function startLocalTabiya(): Promise<{ url: string; token: string }> {
  interrupted().then((status) => cleanUp().then(() => process.exit(status)));

  const folder = new DataFolder(temporaryFolder());
  const { url } = await startServer(folder, { port: 0, serving: true, model: {} });
  await localWorkspace(folder);
  return { url, token: folder.read().tenant?.apiKey ?? "" };
}
