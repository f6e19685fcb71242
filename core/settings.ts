import { z } from "zod";
import { TabiyaError } from "./errors.ts";

const settings = z.object({
  TABIYA_ADMIN_TOKEN: z.string().optional(),
  TABIYA_SECRET_KEY: z.string().min(32).optional(),
  TABIYA_MAX_UPLOAD_MB: z.coerce.number().positive().default(100),
  TABIYA_DEFAULT_LIMITS: z.enum(["on", "off"]).default("on"),
  TABIYA_REQUEST_LOG: z.enum(["on", "off"]).default("on"),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_CLIENT_ID: z.string().optional(),
  SLACK_CLIENT_SECRET: z.string().optional(),
  SLACK_API_URL: z.url({ protocol: /^https?$/ }).default("https://slack.com/api/"),
});

/** The service's own settings. The model endpoints' are in `models/settings.ts`. */
export type Settings = z.infer<typeof settings>;

export const SETTING_NAMES = settings.keyof().options;

export function readSettings(env: Partial<Record<keyof Settings, unknown>>): Settings {
  const given = SETTING_NAMES.map((name) => [name, env[name] === "" ? undefined : env[name]]);
  const parsed = settings.safeParse(Object.fromEntries(given));
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}.`);
    throw new TabiyaError("misconfigured", faults.join(" "));
  }
  return parsed.data;
}
