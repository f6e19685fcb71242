const KEY = "tabiya.v1.theme";

export const THEMES = { auto: "System theme", light: "Light theme", dark: "Dark theme" };

export function storedTheme(): string {
  return localStorage.getItem(KEY) ?? "auto";
}

export function storeTheme(theme: string): void {
  localStorage.setItem(KEY, theme);
}
