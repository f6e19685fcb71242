const KEY = "tabiya.v1.key";

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

export function storedKey(): string | undefined {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? undefined;
}

/** Keeps the key until the tab closes or, if it is to be remembered, until signing out. */
export function storeKey(key: string, remember: boolean): void {
  forgetKey();
  (remember ? localStorage : sessionStorage).setItem(KEY, key);
}

export function forgetKey(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/**
 * Takes the key out of a link that the command line printed. A browser sends no fragment to any
 * server. Elsewhere than on loopback, such a link could sign its reader in to a stranger's tenant.
 */
export function followSignInLink(): void {
  const link = new URLSearchParams(location.hash.slice(1));
  const key = link.get("key");
  if (key === null) {
    return;
  }
  history.replaceState(null, "", `${location.pathname}#${link.get("to") ?? "/"}`);
  if (LOOPBACK.includes(location.hostname)) {
    storeKey(key, true);
  }
}
