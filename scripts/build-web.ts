import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
const assets = join(folder, "assets");

async function buildWeb(): Promise<void> {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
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
    write: false,
    logLevel: "warning",
  });

  // A running server reads these files, so one that has not changed is left alone.
  for (const { path, contents } of outputFiles) {
    if (!existsSync(path) || !readFileSync(path).equals(contents)) {
      writeFileSync(path, contents);
    }
  }
  for (const name of readdirSync(assets)) {
    if (!outputFiles.some(({ path }) => path === join(assets, name))) {
      rmSync(join(assets, name), { force: true });
    }
  }
}

mkdirSync(assets, { recursive: true });
// wrangler runs this before every bundle. The local runtime wants only the Worker from it.
if (process.env.TABIYA_BUILD !== "worker") {
  await buildWeb();
}
