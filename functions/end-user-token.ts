import { createHmac } from "node:crypto";
import { compactVerify, decodeJwt, decodeProtectedHeader, errors, SignJWT } from "jose";
import { z } from "zod";
import { TabiyaError } from "../core/errors.ts";
import type { EndUser } from "../core/rights.ts";
import type { Settings } from "../core/settings.ts";

const ALGORITHM = "HS256";

/** Names the token's format. A token of another format fails its signature. */
const PURPOSE = "tabiya end-user token 1";

export interface TokenContent {
  user: EndUser;
  /** The database object's id, which a later database of the same name does not share. */
  databaseId: string;
  expiresAt: Date;
}

/** The API key that made a token. */
export interface SigningKey {
  id: string;
  hash: string;
}

const addressed = z.object({ kid: z.string(), database: z.string() });

type Payload = Omit<EndUser, "subject"> & { sub: string; aud: string; exp: number };

export function signToken(
  { user, databaseId, expiresAt }: TokenContent,
  key: SigningKey,
  settings: Settings,
): Promise<string> {
  const { subject, ...rights } = user;
  const payload: Payload = {
    ...rights,
    sub: subject,
    aud: databaseId,
    exp: expiresAt.getTime() / 1000,
  };
  return new SignJWT(payload)
    .setProtectedHeader({ alg: ALGORITHM, typ: "JWT", kid: key.id })
    .sign(secretOf(key, settings));
}

/** What a token says its key and database are, so that both can be looked up before it is believed. */
export function addressOf(token: string): { keyId: string; database: string } | undefined {
  try {
    const { kid } = decodeProtectedHeader(token);
    const address = addressed.parse({ kid, database: decodeJwt(token).database });
    return { keyId: address.kid, database: address.database };
  } catch {
    return undefined;
  }
}

export async function verifyToken(
  token: string,
  key: SigningKey,
  settings: Settings,
): Promise<TokenContent> {
  try {
    await compactVerify(token, secretOf(key, settings), { algorithms: [ALGORITHM] });
  } catch (error) {
    throw error instanceof errors.JOSEError ? unknownToken() : error;
  }

  const { sub, aud, exp, database, role, claims, timezone } = decodeJwt<Payload>(token);
  // jose rounds the time to whole seconds, which would let a token outlive its `expiresAt`.
  const expiresAt = new Date(exp * 1000);
  if (expiresAt <= new Date()) {
    throw new TabiyaError("token_expired", "This token has expired. Get a new one.");
  }
  return { user: { subject: sub, database, role, claims, timezone }, databaseId: aud, expiresAt };
}

export function unknownToken(): TabiyaError {
  return new TabiyaError("unauthorized", "This token is unknown or has been revoked.");
}

/**
 * Takes both a setting and the key's hash. A copy of the control plane lacks the first, and a token's
 * holder lacks the second, so neither can forge a token or use one to guess at the setting.
 */
function secretOf({ hash }: SigningKey, settings: Settings): Uint8Array {
  const setting = settings.TABIYA_SECRET_KEY ?? settings.TABIYA_ADMIN_TOKEN;
  if (setting === undefined) {
    throw new TabiyaError("misconfigured", "Set TABIYA_ADMIN_TOKEN.");
  }
  return createHmac("sha256", setting).update(`${PURPOSE}\n${hash}`).digest();
}
