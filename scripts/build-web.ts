import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** What is served, without its extension, and its source. Scripts share their common code. */
const ENTRIES = {
  index: "console/index.html",
  "assets/console": "console/main.ts",
  "assets/logo": "console/logo.svg",
  reference: "reference/index.html",
  "assets/reference": "reference/main.ts",
  "tabiya-ask": "element/tabiya-ask.ts",
};

const web = fileURLToPath(new URL("../web/", import.meta.url));
const folder = join(web, "generated");

async function buildWeb(): Promise<void> {
  const { build } = await import("esbuild");
  const { metafile } = await build({
    absWorkingDir: web,
    entryPoints: ENTRIES,
    outdir: folder,
    chunkNames: "assets/[name]-[hash]",
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2022",
    metafile: true,
    logLevel: "warning",
  });

  // Only now, so that a build that fails leaves the last one whole.
  for (const name of readdirSync(join(folder, "assets"))) {
    if (!(`generated/assets/${name}` in metafile.outputs)) {
      rmSync(join(folder, "assets", name), { force: true });
    }
  }
}

mkdirSync(folder, { recursive: true });
// wrangler runs this before every bundle. The local runtime wants only the Worker from it.
if (process.env.TABIYA_BUILD !== "worker") {
  await buildWeb();
}
