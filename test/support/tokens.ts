import { client } from "./http.ts";

/** A client for one of the tenant's users. `request` is the body of `POST /v1/tokens`. */
export async function endUser(url, tenant, request) {
  const { status, body, text } = await tenant.post("/v1/tokens", request);
  if (status !== 201) {
    throw new Error(`No token was made: ${text}`);
  }
  return { ...client(url, body.token), subject: body.subject, expiresAt: body.expiresAt };
}
