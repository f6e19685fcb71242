import { isAbbreviation } from "./labels.ts";

const QUOTED = /(?<!\w)'[^'\n]*'|"[^"\n]*"|`[^`\n]*`/g;

const WORD = String.raw`\p{Lu}\p{Ll}+(?:-\p{L}+)*`;
const TITLE = new RegExp(
  String.raw`(?<![\p{L}-])(?!(?:An|The|Any|All|Each|If|When|Where|For|Uses?|Its) )${WORD}(?: ${WORD})+(?: \(\p{Lu}{2,6}\))?`,
  "gu",
);

/** Capitals that are an operand of a formula or a comparison. */
const OPERAND = /(?<=[×*+/<>]\s?)\b[A-Z]{3,6}\b(?![(\w.])|(?<![\w.\\])[A-Z]{3,6}(?=\s?[×*+<>≥≤])/g;
const NOT_OPERANDS = /^(?:AND|NOT|NULL|CASE|WHEN|THEN|ELSE|END|SELECT|USD|EUR|GBP|JPY|UTC|GMT)$/;

/** The last word of a name for something that is calculated. */
const MEASURE = /\b(?:Score|Index|Ratio|Rate|Factor|Metric|Indicator|Margin|Quotient)$/;

/**
 * What a definition cites as one would cite another entry: "a high Service Support Score", or
 * "0.4 × CES". `isLikeNames` tells such a title from a proper name, such as New York.
 */
export function citations(definition: string, isLikeNames: (title: string) => boolean): string[] {
  const text = definition.replace(QUOTED, " ");
  const titles = (text.match(TITLE) ?? []).filter(
    (title) => title.endsWith(")") || MEASURE.test(title) || isLikeNames(title),
  );
  const operands = (text.match(OPERAND) ?? []).filter((letters) => !NOT_OPERANDS.test(letters));
  return [...new Set([...titles, ...operands])].filter((name) => !definesItself(text, name));
}

/** "where Housing Costs are the rent" explains its own term. "where DTI is the Debt Ratio" only expands one. */
function definesItself(text: string, name: string): boolean {
  return text
    .split(name)
    .slice(1)
    .some((after) =>
      isAbbreviation(name)
        ? /^\}?\s*(?:=|\(|is |are |represents )/.test(after)
        : /^\}?\s*=|^ (?:is|are) (?:calculated|computed|defined|determined|derived)/.test(after),
    );
}
