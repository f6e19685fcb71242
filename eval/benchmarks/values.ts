/** Measures the value index's recall, CPU time and memory. `docs/values.md` has the method. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import { fold } from "../../core/fold.ts";
import { signature } from "../../preprocess/values/signature.ts";
import { drawProbes, multiply, type Probe, referenceValues, seededRandom } from "./values/data.ts";
import { type Measurement, measureDatasketch } from "./values/datasketch.ts";
import { measureIndex } from "./values/ours.ts";

const count = z.coerce.number().int().positive();
const flags = z.object({ python: z.string().optional(), probes: count, seed: count, times: count });

const command = new Command("value-benchmark")
  .argument("<data>", "a folder with spider/, spider-train/, samples/chinook/ and samples/sakila/")
  .option("--python <interpreter>", "a Python with datasketch installed, to run that too")
  .option("--probes <count>", "how many values to look up, each in four spellings", "1000")
  .option("--seed <number>", "picks the probes; 1 is the sample that was tuned on", "2")
  .option("--times <number>", "how many times larger the second set of values is", "10")
  .parse();
const options = flags.parse(command.opts());
const folder = await mkdtemp(join(tmpdir(), "tabiya-benchmark-"));
try {
  await benchmark(referenceValues(String(command.args[0]), folder));
} finally {
  await rm(folder, { recursive: true });
}

async function benchmark(values: string[]): Promise<void> {
  const random = seededRandom(options.seed);
  const probes = drawProbes(values, options.probes, random);
  const ours = await reportIndex(values, probes);
  reportBandings(probes.filter(({ kind }) => kind === "both"));

  if (options.times > 1) {
    const more = multiply(values, options.times, random);
    await reportIndex(more, drawProbes(more, options.probes, random));
  }
  if (options.python !== undefined) {
    const theirs = measureDatasketch(options.python, values, textsOf(probes));
    report(`datasketch ${theirs.version}, ${values.length} values`, theirs, probes);
    const build = (theirs.buildSeconds / ours.buildSeconds).toFixed(0);
    const lookup = (theirs.lookupSeconds / ours.lookupSeconds).toFixed(0);
    console.log(`\nTabiya builds ${build} times and looks up ${lookup} times as fast.`);
  }
}

async function reportIndex(values: string[], probes: Probe[]): Promise<Measurement> {
  const measured = await measureIndex(folder, values, textsOf(probes));
  const { shards, storedBytes, residentBytes, reloads, warnings } = measured;
  report(`Tabiya, ${values.length} values`, measured, probes);
  console.log(`  stored: ${(storedBytes / 1e6).toFixed(1)} MB in ${shards} shards`);
  console.log(`  resident: ${(residentBytes / 1e6).toFixed(1)} MB; shards read again: ${reloads}`);
  for (const warning of warnings) {
    console.log(`  ${warning}`);
  }
  return measured;
}

function report(title: string, measured: Measurement, probes: Probe[]): void {
  console.log(`\n${title}`);
  console.log(`  build: ${measured.buildSeconds.toFixed(2)} s`);
  console.log(`  lookup: ${((1000 * measured.lookupSeconds) / probes.length).toFixed(2)} ms`);
  for (const kind of new Set(probes.map((probe) => probe.kind))) {
    const places = probes.flatMap((probe, index) =>
      probe.kind === kind ? [measured.found[index]?.indexOf(probe.value) ?? -1] : [],
    );
    const topTen = share(places, (place) => place >= 0);
    const first = share(places, (place) => place === 0);
    console.log(`  ${kind}: ${topTen} in the top ten, ${first} first`);
  }
}

/** A text that shares no band with its value cannot find it, so this bounds each banding's recall. */
function reportBandings(probes: Probe[]): void {
  console.log("\nLower-cased values with a typo that share a band with their value");
  for (const rows of [1, 2, 3, 4, 5]) {
    const sharing = share(probes, ({ text, value }) => {
      const stored = bandsOf(value, rows);
      return bandsOf(text, rows).some((band, index) => band === stored[index]);
    });
    const postings = probes.reduce((sum, { value }) => sum + new Set(bandsOf(value, rows)).size, 0);
    const mean = (postings / probes.length).toFixed(0);
    console.log(`  bands of ${rows}: ${sharing}, with ${mean} distinct bands a value`);
  }
}

function bandsOf(text: string, rows: number): string[] {
  const all = signature(fold(text));
  return Array.from({ length: Math.floor(all.length / rows) }, (_, band) =>
    all.slice(band * rows, (band + 1) * rows).join(),
  );
}

function textsOf(probes: Probe[]): string[] {
  return probes.map(({ text }) => text);
}

function share<T>(items: T[], test: (item: T) => boolean): string {
  return `${((100 * items.filter(test).length) / items.length).toFixed(1)}%`;
}
