import type { ToolAnnotations } from "@modelcontextprotocol/sdk/types.js";
import type { z } from "zod";
import { databaseName } from "../schemas/databases.ts";
import type { Trimmer } from "./bounds.ts";
import type { OwnApi } from "./own-api.ts";

export interface Tool<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodObject = z.ZodObject,
> {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  input: Input;
  /** Without `truncated` and `cuts`, which every result gets from its `Trimmer`. */
  output: Output;
  run(input: z.output<Input>, api: OwnApi, trim: Trimmer): Promise<z.output<Output>>;
}

export function tool<Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Tool<Input, Output>,
): Tool {
  return definition;
}

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

export const databaseArgument = databaseName
  .optional()
  .describe("Leave it out unless you know it. If there are several, the error lists them.");
