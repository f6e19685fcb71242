import type { Schema } from "../../core/schema.ts";

/** A character of a script that is written without spaces, or else a run of word characters. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const TOKEN = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])+`, "gu");

/**
 * A test of whether a text names anything that is in `whole` and not in `visible`, however it is cased
 * or spaced. A name that something visible also has counts only after its table's.
 */
export function hiddenNameTest(whole: Schema, visible: Schema): (text: string) => boolean {
  const shown = new Set(namesOf(visible));
  const hidden = new Set(namesOf(whole).filter((name) => name !== "" && !shown.has(name)));
  const longest = [...hidden].reduce((length, name) => Math.max(length, name.length), 0);

  return (text) => {
    const tokens = hidden.size > 0 ? tokensOf(text) : [];
    return tokens.some((_, start) => {
      let phrase = "";
      for (let at = start; at < tokens.length && phrase.length < longest; at++) {
        phrase += tokens[at];
        if (hidden.has(phrase)) {
          return true;
        }
      }
      return false;
    });
  };
}

function namesOf({ tables }: Schema): string[] {
  return tables.flatMap(({ name, namespace = "", columns }) => {
    const table = squash(name);
    const own = columns.map((column) => squash(column.name));
    return [table, squash(namespace) + table, ...own, ...own.map((column) => table + column)];
  });
}

function squash(name: string): string {
  return tokensOf(name).join("");
}

function tokensOf(text: string): string[] {
  const tokens = text.normalize("NFKC").toLowerCase().match(TOKEN) ?? [];
  return tokens.map((token) => token.replaceAll("_", "")).filter(Boolean);
}
