import type { Briefing } from "../../core/briefing.ts";
import type { Question } from "../../core/question.ts";
import type { Schema } from "../../core/schema.ts";
import { isEnglish } from "../dialogue/words.ts";
import { isFraming } from "../survey/phrases.ts";
import { isSettled } from "./ambiguity.ts";
import { Vocabulary } from "./vocabulary.ts";

const oneOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

/** Words that sort things into classes by a line that each business draws for itself. */
const JUDGEMENT = oneOf(`loyal vip premium elite prime strategic valuable wealthy affluent risky
  vulnerable healthy unhealthy problematic suspicious troubled struggling stressed reliable
  unreliable stable unstable secure safe unsafe dangerous efficient inefficient engaged disengaged
  promising underperforming outperforming slow-moving fast-moving at-risk good bad poor solid strong
  weak significant serious severe critical urgent unusual abnormal anomalous weird exceptional
  optimal ideal stale`);

/** These are as often a status that the database records. */
const STATUS = oneOf("active inactive dormant churned lapsed");

export const MEASURE = oneOf("scores? index metrics? indicators? factors? rates? ratios?");

/** Measures that mean the same everywhere, or that the rest of the sentence spells out. */
const PLAIN = oneOf(String.raw`growth success failure win pass error completion cancellation refund
  return overall calculated computed relevant key main final best worst higher lower hourly daily
  percentage \S+-(?:to|per)-\S+`);

const WORD = String.raw`\p{L}+(?:-\p{L}+)*(?![-\p{L}])`;
const NOUN = `(?: (?<noun>${WORD}))?`;

/** "The most loyal" asks for an order, and draws no line. */
const START = String.raw`(?<![-\p{L}]|\b(?:most|least|more|less|how|as) )`;

/** The asker says what they mean: anywhere, or by a bracket or a figure after the word. */
const DEFINES = /\b(?:defined as|refers? to|means|meaning|i mean|i\.e\.|calculated as|divided by)/i;
const QUALIFIES =
  /^[^,]{0,30}\(|(?:[<>=]|\b(?:over|above|under|below|than|least|most|within|last|past|since)) ?\$?\d/i;

/** Two capitalised words that end a phrase in a plural. In "Foo Fighters albums" they only qualify one. */
const TITLED = String.raw`(?<head>\p{Lu}\p{Ll}+(?:-\p{L}+)*) (?<noun>\p{Lu}\p{Ll}+s)(?![-'’\p{L}]| \p{Lu}| (?!was|has|does)\p{Ll}{2,}s\b)`;

/** What stands before a class of things, and hardly ever before a name. */
const BEFORE_CLASS = String.raw`(?<=\b(?:[Oo]ur|[Hh]ow many|Which|any) )`;

/** What may stand before a name too: "List the Rolling Stones". */
const BEFORE_EITHER = String.raw`(?<=\b(?:[Ll]ist|[Ss]how|[Cc]ount|[Ff]ind|[Dd]elete|me|are|all|among|(?:number|share) of)(?: the)? )`;

/** A word that may need a definition, and the phrase to ask about if it does. */
interface Suspect {
  head: string;
  noun: string;
  term: string;
}

interface Cue {
  pattern: RegExp;
  /** Elsewhere a capital marks a name, which is no term. */
  isTitled?: true;
  isUndefined(suspect: Suspect, known: Vocabulary): boolean;
}

const anyCase = (source: string): RegExp => new RegExp(source, "giu");

const CUES: Cue[] = [
  {
    pattern: anyCase(String.raw`${START}(?<head>${JUDGEMENT})(?![-\p{L}])${NOUN}`),
    isUndefined: ({ head }, known) => !known.has(head),
  },
  {
    pattern: anyCase(String.raw`${START}(?<head>${STATUS})(?![-\p{L}])${NOUN}`),
    isUndefined: ({ head }, known) => !known.has(head) && !known.recordsStatus(),
  },
  {
    pattern: anyCase(
      `${START}(?<head>(?:(?:high|low|well)-|(?:highly|heavily|poorly|overly) )${WORD})${NOUN}`,
    ),
    isUndefined: ({ head }, known) =>
      !known.hasPhrase(head) && !known.names(head.replace(/^\w+[- ]/, "")),
  },
  {
    pattern: anyCase(
      String.raw`(?<=\b(?:considered|qualif(?:y|ies) as|counts? as)(?: an?)? )(?!an? )(?<head>${WORD})${NOUN}`,
    ),
    isUndefined: ({ head }, known) => !known.has(head),
  },
  {
    // "The review score" is a column called `score`, where there is one.
    pattern: anyCase(String.raw`${START}(?!${PLAIN} )(?<head>${WORD}) (?<noun>${MEASURE})\b`),
    isUndefined: ({ head, noun, term }, known) =>
      !known.names(head) &&
      !spellingsOf(term).some((spelling) => known.hasPhrase(spelling)) &&
      !known.hasColumn(noun),
  },
  {
    // Capitals that stand where a figure would: "our ARR", "total MRR by month".
    pattern:
      /(?<=\b(?:[Oo]ur|total|average|monthly|annual) )(?<head>[A-Z]{3,5})(?= (?:by|per|for|in|last|this)\b|\W*$)/g,
    isUndefined: ({ head }, known) => !known.has(head) && !known.hasInitials(head),
  },
  {
    // A term in capitals: "our Platinum Accounts".
    pattern: new RegExp(BEFORE_CLASS + TITLED, "gu"),
    isTitled: true,
    isUndefined: ({ head }, known) => !known.has(head),
  },
  {
    pattern: new RegExp(BEFORE_EITHER + TITLED, "gu"),
    isTitled: true,
    isUndefined: ({ head, noun }, known) => !known.has(head) && known.hasTable(noun),
  },
];

/** Words of an English question that stand for a rule or a formula which nothing supplies. */
export function undefinedTerms(question: Question, briefing: Briefing, schema: Schema): string[] {
  const { text } = question;
  const suspects = CUES.flatMap((cue) =>
    suspectsIn(text, cue).map((suspect) => ({ ...suspect, cue })),
  );
  if (suspects.length === 0 || !isEnglish(text) || DEFINES.test(text)) {
    return [];
  }
  const known = new Vocabulary(schema, briefing);
  return suspects
    .filter((suspect) => !isSettled(suspect.head, question))
    .filter((suspect) => suspect.cue.isUndefined(suspect, known))
    .filter(({ head }, index, all) => !all.slice(0, index).some(({ term }) => term.includes(head)))
    .map(({ term }) => term);
}

/** People call one figure a rate and a ratio. */
function spellingsOf(term: string): string[] {
  return ["rate", "ratio"].map((word) => term.replace(/\brat(?:e|io)s?$/i, word));
}

function suspectsIn(text: string, { pattern, isTitled }: Cue): Suspect[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: whole, groups = {}, index }) => {
    const { head = "", noun = "" } = groups;
    const before = text.slice(0, index);
    const [after = ""] = text.slice(index + head.length).split(/[.?!]\s/);
    // "Bad" is an album, and 'good' a value to look for.
    const isCapital = /^\p{Lu}\p{Ll}/u.test(head) && /\S/.test(before);
    const isName = (isCapital && !isTitled) || /["'‘“]$/.test(before);
    const term = isFraming(noun.toLowerCase()) ? head : whole;
    return isName || QUALIFIES.test(after) ? [] : [{ head, noun, term }];
  });
}
