/** Measures what policies cost in correctness, recall and time. `docs/policies.md` has the method. */
import { Command } from "commander";
import { compareWithCopies } from "./policy/copies.ts";
import { measureRecall } from "./policy/recall.ts";
import { withService } from "./policy/service.ts";

const program = new Command("policy-benchmark");
program
  .command("gold")
  .argument("<spider>", "a folder in Spider's layout")
  .action((folder: string) => withService((service) => compareWithCopies(service, folder)));
program.command("recall").action(() => withService(measureRecall));
await program.parseAsync();
