import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { ModuleDefinition } from "miniflare";
import { projectPath } from "./project.ts";

const WORKER_FOLDERS = [
  "agents",
  "core",
  "durable-objects",
  "functions",
  "migrations",
  "models",
  "preprocess",
  "slack",
  "sources",
  "sql",
];

const BUNDLES = projectPath(".wrangler/bundles");

const KEEP_OLD_BUNDLES_MS = 60 * 60 * 1000;

export interface Bundle {
  modulesRoot: string;
  modules: ModuleDefinition[];
}

/** The Worker exactly as wrangler would deploy it. It is built again only when a source file has changed. */
export async function workerBundle(): Promise<Bundle> {
  const folder = join(BUNDLES, sourceDigest());
  if (!existsSync(folder)) {
    await build(folder);
  }
  const wasm = readdirSync(folder).filter((name) => name.endsWith(".wasm"));
  return {
    modulesRoot: folder,
    modules: [
      { type: "ESModule", path: join(folder, "worker.js") },
      ...wasm.map((name) => ({ type: "CompiledWasm", path: join(folder, name) }) as const),
    ],
  };
}

function sourceDigest(): string {
  const sources = WORKER_FOLDERS.flatMap((folder) =>
    readdirSync(projectPath(folder), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(ts|json|wasm)$/.test(name))
      .map((name) => join(folder, name)),
  );
  const hash = createHash("sha256");
  for (const path of ["package.json", "wrangler.toml", ...sources.sort()]) {
    hash.update(path).update(readFileSync(projectPath(path)));
  }
  return hash.digest("hex").slice(0, 16);
}

async function build(folder: string): Promise<void> {
  await mkdir(BUNDLES, { recursive: true });
  await removeOldBundles();

  const draft = await mkdtemp(`${folder}-`);
  const manifest = createRequire(import.meta.url).resolve("wrangler/package.json");
  const wrangler = join(dirname(manifest), "bin/wrangler.js");
  try {
    await promisify(execFile)(
      process.execPath,
      [wrangler, "deploy", "--dry-run", "--outdir", draft],
      {
        cwd: projectPath(""),
        env: {
          ...process.env,
          WRANGLER_SEND_METRICS: "false",
          WRANGLER_HIDE_BANNER: "true",
          // The console is no part of the bundle. See scripts/build-web.ts.
          TABIYA_BUILD: "worker",
        },
      },
    );
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    // Another process may have put the same bundle there first.
    if (!existsSync(folder)) {
      throw error;
    }
  }
}

async function removeOldBundles(): Promise<void> {
  for (const name of readdirSync(BUNDLES)) {
    const path = join(BUNDLES, name);
    const builtAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (builtAt < Date.now() - KEEP_OLD_BUNDLES_MS) {
      await rm(path, { recursive: true, force: true });
    }
  }
}
