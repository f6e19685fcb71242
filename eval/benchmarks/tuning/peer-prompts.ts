import { note } from "../../../cli/output/terminal.ts";
import { startPeer } from "../peers/peer.ts";
import type { PeerName } from "../peers/program.ts";
import { captureAll, type Lesson, type Prompts, startRecorder } from "./capture.ts";

/** What the peer itself sends. A database that it cannot read has no prompts. */
export async function peerPrompts(
  python: string,
  name: PeerName,
  lessons: Lesson[],
): Promise<Prompts> {
  const recorder = await startRecorder();
  const peer = await startPeer(python, name, recorder.url);
  try {
    // Vanna orders its tables by the question.
    return await captureAll(name, lessons, name === "vanna", ({ file, question, sql }) =>
      recorder.record([sql], async () => {
        const answer = await peer.ask(file, question);
        if ("error" in answer) {
          note(`warning: ${name} failed on ${file}. ${answer.error}`);
        }
      }),
    );
  } finally {
    await peer.close();
    recorder.close();
  }
}
