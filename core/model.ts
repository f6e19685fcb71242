/** The jobs that models do. Each can have its own endpoint. */
export const MODEL_ROLES = ["generate", "revise", "keywords", "select", "test"] as const;

export type ModelRole = (typeof MODEL_ROLES)[number];

export interface ChatMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface ChatRequest {
  role: ModelRole;
  messages: ChatMessage[];
  temperature: number;
  maxTokens: number;
  /** How many completions to return. One unless given. */
  samples?: number;
  /** Asks for each token's probability. An endpoint that has none still answers. */
  logprobs?: boolean;
}

export interface Completion {
  text: string;
  /** True when the model stopped at the token limit rather than at the end of its reply. */
  cutOff: boolean;
  /** The text in pieces, where `logprobs` was asked for and the endpoint gives them. */
  tokens?: { text: string; logprob: number }[];
}

export interface Usage {
  modelCalls: number;
  promptTokens: number;
  completionTokens: number;
}

export interface ChatReply {
  /** Exactly as many as were asked for. */
  completions: Completion[];
  usage: Usage;
  /** The model that answered, as its endpoint's settings name it. */
  model?: string;
  /** What the caller should know, such as an endpoint that read only part of the prompt. */
  warnings: string[];
}

/** What a step needs to know about a role's model to write its prompt. */
export interface ModelProfile {
  model?: string;
  /** Tokens that the prompt and the reply may take together. */
  contextSize: number;
  /** Replaces the role's built-in prompt, for a model that was trained on one particular wording. */
  template?: string;
}

export interface Models {
  profile(role: ModelRole): ModelProfile;

  /** Throws `prompt_too_long` or a `model_*` error once its bounded retries are spent. */
  chat(request: ChatRequest, signal?: AbortSignal): Promise<ChatReply>;
}

export const NO_USAGE: Usage = { modelCalls: 0, promptTokens: 0, completionTokens: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    modelCalls: a.modelCalls + b.modelCalls,
    promptTokens: a.promptTokens + b.promptTokens,
    completionTokens: a.completionTokens + b.completionTokens,
  };
}
