import { TabiyaError } from "../../core/errors.ts";
import type { Report } from "../output/progress.ts";
import { chatApi } from "./chat-api.ts";
import { Engine } from "./engine.ts";
import { loadLlama, loadModel } from "./llama.ts";
import { type LocalServer, serve } from "./server.ts";
import { obtainWeights } from "./weights.ts";

export interface LocalModelOptions {
  /** A Hugging Face repository, a GGUF file or a safetensors folder. */
  model?: string;
  /** Tokens for the prompt and the reply together. Never more than the model was trained on. */
  contextSize?: number;
  /** Disk space for evaluated prompts. With 0, only the last prompt is kept, in memory. */
  promptCacheBytes?: number;
  /** Receives what the user should know, a sentence at a time. */
  report: Report;
}

export interface LocalModel extends LocalServer {
  contextSize: number;
}

const DEFAULT_CONTEXT_SIZE = 8192;
const DEFAULT_PROMPT_CACHE_BYTES = 1_000_000_000;

export async function startLocalModel(options: LocalModelOptions): Promise<LocalModel> {
  const { report, contextSize: wanted = DEFAULT_CONTEXT_SIZE } = options;
  if (!Number.isInteger(wanted) || wanted < 2) {
    const message = `The context size must be a number of tokens, such as ${DEFAULT_CONTEXT_SIZE}, not ${wanted}.`;
    throw new TabiyaError("misconfigured", message);
  }

  // This comes first so that nothing is downloaded for a machine that cannot run it.
  const llama = await loadLlama(report);
  try {
    const { name, file } = await obtainWeights(options.model, report);
    const model = await loadModel(llama, file);
    const contextSize = Math.min(wanted, model.trainContextSize);
    const engine = await Engine.create(
      model,
      contextSize,
      options.promptCacheBytes ?? DEFAULT_PROMPT_CACHE_BYTES,
    );
    const server = await serve(name, chatApi(engine, name), async () => {
      await engine.idle();
      await llama.dispose();
    });
    report(
      `Running ${name} on ${llama.gpu || "the CPU"}, with a context of ${contextSize} tokens.`,
    );
    return { ...server, contextSize };
  } catch (error) {
    await llama.dispose();
    throw error;
  }
}
