import { type ChildProcess, execFile } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { promisify } from "node:util";
import type { Miniflare } from "miniflare";
import { WebSocket } from "undici";

interface HeapSnapshot {
  snapshot: { meta: { node_fields: string[] } };
  nodes: number[];
}

export async function openInspector(miniflare: Miniflare): Promise<WebSocket> {
  const inspector = new WebSocket(new URL("/core:user:tabiya", await miniflare.getInspectorURL()));
  await once(inspector, "open");
  return inspector;
}

/** A heap snapshot holds only what is reachable, and counts array buffers and Wasm memory too. */
export async function liveBytes(inspector: WebSocket): Promise<number> {
  const chunks: string[] = [];
  await new Promise<void>((resolve) => {
    inspector.onmessage = ({ data }) => {
      const { id, method, params } = JSON.parse(data);
      if (method === "HeapProfiler.addHeapSnapshotChunk") {
        chunks.push(params.chunk);
      } else if (id !== undefined) {
        resolve();
      }
    };
    inspector.send(JSON.stringify({ id: 1, method: "HeapProfiler.takeHeapSnapshot" }));
  });

  const { snapshot, nodes }: HeapSnapshot = JSON.parse(chunks.join(""));
  const fields = snapshot.meta.node_fields;
  const size = fields.indexOf("self_size");
  return nodes.reduce(
    (total, value, at) => (at % fields.length === size ? total + value : total),
    0,
  );
}

/** The process id of the next workerd that this process starts. */
export function nextWorkerd(): Promise<number> {
  return new Promise((resolve) => {
    subscribe("child_process", (message) => {
      const child = (message as { process: ChildProcess }).process;
      child.once("spawn", () => {
        if (child.pid !== undefined && /workerd(\.exe)?$/.test(child.spawnfile)) {
          resolve(child.pid);
        }
      });
    });
  });
}

export async function residentBytes(pid: number): Promise<number> {
  const { stdout } = await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)]);
  return Number(stdout) * 1024;
}
