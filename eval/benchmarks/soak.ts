/**
 * Asks many questions of one Worker, with a scripted model, and reports its memory along the way.
 *
 *     npx tsx eval/benchmarks/soak.ts [QUESTIONS]
 */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { Agent, setGlobalDispatcher } from "undici";
import { Api } from "../../cli/api.ts";
import { startRuntime } from "../../cli/runtime/runtime.ts";
import { startStandIn } from "../asking/stand-in.ts";
import { liveBytes, nextWorkerd, openInspector, residentBytes } from "./soak/memory.ts";
import { askRound, newAskers, ROUND_SIZE, replyTo } from "./soak/traffic.ts";

const QUESTIONS = Number(process.argv[2] ?? 5_000);
const READINGS = 10;
const AT_ONCE = 4;

/** Long enough for workerd to evict the objects that have gone idle. */
const REST_MS = 150_000;

// A kept-alive connection can be reset while workerd takes a snapshot.
setGlobalDispatcher(new Agent({ pipelining: 0 }));

const folder = await mkdtemp(join(tmpdir(), "tabiya-benchmark-"));
const model = await startStandIn();
model.say(replyTo);
const adminToken = crypto.randomUUID();
const workerd = nextWorkerd();
const runtime = await startRuntime({
  data: folder,
  port: 0,
  inspectorPort: 0,
  settings: {
    TABIYA_ADMIN_TOKEN: adminToken,
    TABIYA_SECRET_KEY: crypto.randomUUID(),
    TABIYA_MODEL_URL: model.url,
  },
  log: console.error,
});
try {
  await soak(new Api(runtime.url, adminToken));
} finally {
  await runtime.stop();
  model.close();
  await rm(folder, { recursive: true });
}

async function soak(admin: Api): Promise<void> {
  const askers = [...(await newAskers(admin)), ...(await newAskers(admin))];
  const inspector = await openInspector(runtime.miniflare);
  const origins = { model: 0, cache: 0, verified: 0 };
  const start = performance.now();

  async function report(label: string): Promise<void> {
    const resident = megabytes(await residentBytes(await workerd));
    const live = megabytes(await liveBytes(inspector));
    const seconds = Math.round((performance.now() - start) / 1000);
    console.log(`${label.padStart(8)}: ${live} MB live, ${resident} MB resident, at ${seconds} s`);
  }

  async function playRound(round: number): Promise<void> {
    const asker = askers[round % askers.length] as Api;
    for (const origin of await askRound(asker, round * ROUND_SIZE)) {
      origins[origin]++;
    }
  }

  await report("0");
  const roundsEach = Math.ceil(QUESTIONS / ROUND_SIZE / READINGS);
  for (let reading = 0; reading < READINGS; reading++) {
    const rounds = Array.from({ length: roundsEach }, (_, at) => reading * roundsEach + at);
    await pLimit(AT_ONCE).map(rounds, playRound);
    await report(String((reading + 1) * roundsEach * ROUND_SIZE));
  }
  await sleep(REST_MS);
  await report("at rest");
  inspector.close();
  console.log(`${origins.model} answers came from the model, and ${origins.cache} from the cache.`);
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}
