import { createHmac } from "node:crypto";
import { timingSafeEqual } from "hono/utils/buffer";
import { TabiyaError } from "../core/errors.ts";

const MAX_AGE_SECONDS = 5 * 60;

/** Fails unless Slack signed exactly these bytes, and lately. */
export async function verifySignature(
  secret: string,
  headers: Headers,
  body: ArrayBuffer,
): Promise<void> {
  const timestamp = headers.get("X-Slack-Request-Timestamp") ?? "";
  const hmac = createHmac("sha256", secret).update(`v0:${timestamp}:`).update(new Uint8Array(body));
  const signature = headers.get("X-Slack-Signature") ?? "";
  if (!(await timingSafeEqual(signature, `v0=${hmac.digest("hex")}`))) {
    throw new TabiyaError("unauthorized", "The signature does not fit SLACK_SIGNING_SECRET.");
  }

  const isRecent = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
  if (!isRecent) {
    throw new TabiyaError("unauthorized", "The timestamp is more than five minutes from now.");
  }
}
