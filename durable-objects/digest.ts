import { createHash } from "node:crypto";

/** Equal for values with the same JSON. */
export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}
