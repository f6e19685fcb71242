import type { Failure } from "../../core/errors.ts";
import type { RunPlan } from "../asking/run.ts";
import type { Selection } from "../data/data-set.ts";
import type { FORMAT, RunFolder, Setup } from "../run-folder.ts";
import type { Accuracy } from "../summary.ts";
import type { DialogueSource } from "./find.ts";

export interface DialogueEvaluation {
  source: DialogueSource;
  selection: Selection;
  plan: RunPlan;
  folder: RunFolder;
  /** For grading one query. */
  timeoutSeconds: number;
}

/** What both benchmarks report. The accuracy is of SParC's questions, or of BIRD-Interact's first sub-tasks. */
export interface DialogueReport extends Accuracy {
  format: typeof FORMAT;
  skipped: number;
  absentDatabases: string[];
  /** Dialogues that could not be played to their end. They score nothing, and a resumed run retries them. */
  broken: { index: number; failure: Failure }[];
  setup: Setup;
  folder: string;
}
