import type { Completion } from "../../core/model.ts";

/** A choice of layout or of an alias changes no result. */
const LAYOUT = /^[\s;`]*$/;
const NAMING = /\bas(?:\s+["`]?\w*)?$/i;
const LOOK_BACK = 60;

/** The probability of the least likely token in a reply's SQL. Undefined where the endpoint gave none. */
export function certaintyOf({ tokens }: Completion, sql: string): number | undefined {
  const text = tokens?.map((token) => token.text).join("") ?? "";
  const start = text.lastIndexOf(sql);
  if (tokens === undefined || start < 0) {
    return undefined;
  }

  let least = 0;
  let end = 0;
  for (const token of tokens) {
    const at = end;
    end += token.text.length;
    const isInside = end > start && at < start + sql.length;
    const isFree =
      LAYOUT.test(token.text) || NAMING.test(text.slice(Math.max(0, end - LOOK_BACK), end));
    if (isInside && !isFree) {
      least = Math.min(least, token.logprob);
    }
  }
  return Math.exp(least);
}
