// PLACEHOLDER
import { z } from "zod";
import { execute } from "../execute.ts";
import { generate } from "../generator/generate.ts";
import type { Step } from "../step.ts";

export const agentOptions = z.strictObject({}).partial();

/** The steps of the `agent` preset. */
export function agent(_options: z.infer<typeof agentOptions> = {}): Step[] {
  return [generate("plain"), execute];
}
