/**
 * Measures knowledge retrieval, clarification and the telling of follow-ups from new topics. None needs a model.
 *
 *     npx tsx eval/benchmarks/knowledge.ts hidden MINI_INTERACT [--development]
 *     npx tsx eval/benchmarks/knowledge.ts needless SPIDER [RECORDED_RUN...] [--questions FILE] [--sample N]
 *     npx tsx eval/benchmarks/knowledge.ts topics SPARC_DEV_JSON SPIDER
 *
 * `--each` prints every case that went wrong.
 */
import { Command } from "commander";
import { cleanUp } from "../../cli/cleanup.ts";
import { measureHidden } from "./knowledge/hidden.ts";
import { measureNeedless } from "./knowledge/needless.ts";
import { measureTopics } from "./knowledge/topics.ts";

const program = new Command();

program
  .command("hidden <folder>")
  .option("--development", "use the databases that the rules were developed on")
  .option("--each")
  .action(measureHidden);

program
  .command("needless <folder> [runs...]")
  .option("--questions <file>")
  .option("--sample <n>", "", Number)
  .option("--each")
  .action(measureNeedless);

program.command("topics <dialogues> <folder>").option("--each").action(measureTopics);

await program.parseAsync().finally(cleanUp);
process.exit();
