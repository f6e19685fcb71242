/** Asks the host's own server for a token, with the visitor's cookies. */
export async function tokenFrom(url: string): Promise<string> {
  const response = await fetch(url, { method: "POST", headers: { Accept: "application/json" } });
  const reply = response.ok ? await response.json().catch(() => undefined) : undefined;
  if (typeof reply?.token !== "string") {
    throw new Error(`Could not sign you in: ${url} answered ${response.status}, with no token.`);
  }
  return reply.token;
}
