import { distance } from "fastest-levenshtein";

/** From 0 to 1, by edit distance. */
export function likeness(a: string, b: string): number {
  return 1 - distance(a, b) / Math.max(a.length, b.length, 1);
}

/** A text's letters and digits, without case or accents. */
export function folded(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** Equal for an English word and its plural. */
export function stem(word: string): string {
  return word.replace(/(?:ies|e?s|[ey])$/, "");
}
