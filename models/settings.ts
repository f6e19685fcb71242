import { z } from "zod";
import { TabiyaError } from "../core/errors.ts";
import { MODEL_ROLES, type ModelProfile, type ModelRole } from "../core/model.ts";
import { type Address, parseAddress, routeUnder } from "./address.ts";
import { templateFault } from "./template.ts";

const SUFFIXES = {
  url: "_URL",
  model: "",
  key: "_KEY",
  context: "_CONTEXT",
  timeout: "_TIMEOUT",
  wake: "_WAKE",
  template: "_TEMPLATE",
} as const;

type Setting = keyof typeof SUFFIXES;
type Env = Record<string, unknown>;

/** What chat and embedding endpoints have in common. */
export interface Endpoint extends Address {
  model?: string;
  key?: string;
  /** How long one request may take, its body included. */
  timeoutSeconds: number;
  /** How long to wait for an endpoint that is starting up. */
  wakeSeconds: number;
  /** The variable that governs each setting, so that a message can name it. */
  names: Record<Exclude<Setting, "context" | "template">, string>;
}

export interface EndpointSettings extends Endpoint, ModelProfile {
  names: Record<Exclude<Setting, "template">, string>;
  /** Takes the role's requests while this endpoint fails. */
  fallback?: EndpointSettings;
}

export type ModelSettings = Record<ModelRole, EndpointSettings>;

const EMBEDDING_NAMES = {
  url: "TABIYA_EMBEDDING_URL",
  model: "TABIYA_EMBEDDING_MODEL",
  key: "TABIYA_EMBEDDING_KEY",
  timeout: "TABIYA_EMBEDDING_TIMEOUT",
  wake: "TABIYA_EMBEDDING_WAKE",
};

const NUMBERS = {
  context: {
    fallback: 8192,
    schema: z.int().min(256),
    expected: "a whole number of tokens, 256 or more",
  },
  timeout: {
    fallback: 60,
    schema: z.number().positive().max(86_400),
    expected: "a number of seconds, above 0 and at most 86400",
  },
  wake: {
    fallback: 300,
    schema: z.number().min(0).max(86_400),
    expected: "a number of seconds, from 0 to 86400",
  },
};

/** Throws `misconfigured`, naming the setting at fault but never its value. */
export function readModelSettings(env: Env): ModelSettings {
  const entries = MODEL_ROLES.map((role) => [role, readRole(env, role)]);
  return Object.fromEntries(entries) as ModelSettings;
}

/** Nothing when no embedding endpoint is set. Throws as `readModelSettings` does. */
export function readEmbeddingSettings(env: Env): Endpoint | undefined {
  const address = readAddress(env, EMBEDDING_NAMES.url);
  return address && readEndpoint(env, address, EMBEDDING_NAMES);
}

function readRole(env: Env, role: ModelRole): EndpointSettings {
  const governing = (setting: Setting): string =>
    readText(env, nameOf(setting, role)) === undefined ? nameOf(setting) : nameOf(setting, role);

  const address = readChatAddress(env, governing("url"));
  if (!address) {
    throw misconfigured(
      nameOf("url"),
      "is not set. Set it to an OpenAI-compatible base URL, such as http://127.0.0.1:8080/v1",
    );
  }
  const sharesUrl = address.url === readChatAddress(env, nameOf("url"))?.url;
  const names = {
    url: governing("url"),
    model: governing("model"),
    key: sharesUrl ? governing("key") : nameOf("key", role),
    context: governing("context"),
    timeout: governing("timeout"),
    wake: governing("wake"),
  };
  return {
    ...readEndpoint(env, address, names),
    contextSize: readNumber(env, names.context, "context"),
    template: readTemplate(env, role),
    names,
    fallback: readFallback(env, role),
  };
}

/** A role has its own fallback or the general one, whole: no setting passes from one endpoint to another. */
function readFallback(env: Env, role: ModelRole): EndpointSettings | undefined {
  const own = `${role}_fallback`;
  const scope = readText(env, nameOf("url", own)) === undefined ? "fallback" : own;
  const names = {
    url: nameOf("url", scope),
    model: nameOf("model", scope),
    key: nameOf("key", scope),
    context: nameOf("context", scope),
    timeout: nameOf("timeout", scope),
    wake: nameOf("wake", scope),
  };
  const address = readChatAddress(env, names.url);
  return (
    address && {
      ...readEndpoint(env, address, names),
      contextSize: readNumber(env, names.context, "context"),
      names,
    }
  );
}

function readEndpoint(env: Env, address: Address, names: Endpoint["names"]): Endpoint {
  const key = readKey(env, names.key);
  if (key && address.login) {
    throw misconfigured(names.key, `cannot be sent beside the login in ${names.url}. Remove one`);
  }
  return {
    ...address,
    key,
    model: readText(env, names.model)?.trim(),
    timeoutSeconds: readNumber(env, names.timeout, "timeout"),
    wakeSeconds: readNumber(env, names.wake, "wake"),
    names,
  };
}

function nameOf(setting: Setting, scope?: string): string {
  const prefix = scope ? `TABIYA_${scope.toUpperCase()}` : "TABIYA";
  return `${prefix}_MODEL${SUFFIXES[setting]}`;
}

function readText(env: Env, name: string): string | undefined {
  const value = env[name] ?? "";
  if (typeof value !== "string" && typeof value !== "number") {
    throw misconfigured(name, "must be text or a number");
  }
  return String(value).trim() === "" ? undefined : String(value);
}

function readAddress(env: Env, name: string): Address | undefined {
  const text = readText(env, name);
  const address = text === undefined ? undefined : parseAddress(text);
  if (text !== undefined && !address) {
    throw misconfigured(name, "must be an http or https URL, such as http://127.0.0.1:8080/v1");
  }
  return address;
}

function readChatAddress(env: Env, name: string): Address | undefined {
  const address = readAddress(env, name);
  return address && { ...address, url: routeUnder(address.url, "/chat/completions") };
}

function readKey(env: Env, name: string): string | undefined {
  const key = readText(env, name)?.trim();
  if (key && /[^ -~]/.test(key)) {
    throw misconfigured(name, "holds a line break or another character that no header can carry");
  }
  return key;
}

function readNumber(env: Env, name: string, setting: keyof typeof NUMBERS): number {
  const { fallback, schema, expected } = NUMBERS[setting];
  const parsed = schema.safeParse(Number(readText(env, name) ?? fallback));
  if (!parsed.success) {
    throw misconfigured(name, `must be ${expected}`);
  }
  return parsed.data;
}

function readTemplate(env: Env, role: ModelRole): string | undefined {
  const name = nameOf("template", role);
  if (readText(env, nameOf("template")) !== undefined) {
    throw misconfigured(nameOf("template"), `has no effect. Name a role, as in ${name}`);
  }
  const template = readText(env, name);
  const fault = template && templateFault(template, role);
  if (fault) {
    throw misconfigured(name, fault);
  }
  return template;
}

function misconfigured(name: string, fault: string): TabiyaError {
  return new TabiyaError("misconfigured", `${name} ${fault}.`);
}
