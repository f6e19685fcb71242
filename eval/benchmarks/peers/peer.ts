import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { startLocalEmbeddings } from "../../../cli/local-model/embeddings.ts";
import { note } from "../../../cli/output/terminal.ts";
import { digest } from "../../files.ts";
import { type PeerName, PROGRAM, REQUIREMENTS } from "./program.ts";

const NO_TELEMETRY = {
  ANONYMIZED_TELEMETRY: "False",
  LANGCHAIN_TRACING_V2: "false",
  LANGSMITH_TRACING: "false",
};

/** `ms` leaves out the setting up of a database, as Tabiya's time leaves out its import. */
export type PeerAnswer = { sql: string; ms: number } | { error: string };

export interface Peer {
  /** One question at a time. */
  ask(file: string, question: string): Promise<PeerAnswer>;
  close(): Promise<void>;
}

/** Makes `folder` a Python environment that holds the peers, and returns its interpreter. */
export function installPeers(folder: string): string {
  const python = join(folder, "bin", "python");
  if (!existsSync(python)) {
    execFileSync("python3", ["-m", "venv", folder], { stdio: "inherit" });
  }
  execFileSync(python, ["-m", "pip", "install", "--quiet", ...REQUIREMENTS], { stdio: "inherit" });
  return python;
}

export async function startPeer(python: string, peer: PeerName, chatUrl: string): Promise<Peer> {
  const folder = await mkdtemp(join(tmpdir(), "tabiya-peer-"));
  const embeddings = peer === "vanna" ? await startLocalEmbeddings({ report: note }) : undefined;
  const child = spawn(python, ["-W", "ignore", "-c", PROGRAM], {
    env: { ...process.env, ...NO_TELEMETRY },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (value: object): boolean => child.stdin.write(`${JSON.stringify(value)}\n`);
  send({ peer, folder, chatUrl, embeddingUrl: embeddings?.url, embeddingKey: embeddings?.key });

  return {
    async ask(file, question) {
      // Both peers open a database for writing, so they get a copy.
      const copy = join(folder, `${digest(file)}.sqlite`);
      if (!existsSync(copy)) {
        await copyFile(file, copy);
      }
      send({ file: copy, question });
      const { done, value } = await lines.next();
      if (done) {
        throw new Error(`${peer} ended without an answer.`);
      }
      return JSON.parse(value);
    },
    async close() {
      child.stdin.end();
      await lines.next();
      await embeddings?.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
