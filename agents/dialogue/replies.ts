import { nameWords } from "../../core/name-words.ts";
import type { Clarification } from "../../core/question.ts";
import { folded } from "../likeness.ts";
import { isAnnounced } from "./topics.ts";
import { stemsIn } from "./words.ts";

/** The reply of someone who only asks the same thing again. */
export const NO_PREFERENCE = "No preference.";

const SHRUG =
  /^\W*(?:no preference|(?:i )?(?:don['’]?t|do not) (?:know|care|mind)|not sure|no idea|(?:it )?does(?:n['’]?t| not) matter|whatever|whichever|either|any|skip|you (?:decide|choose|pick)|up to you|わからない|分からない|わかりません|どちらでも|おまかせ|不知道|随便)[\s\p{P}]*$/iu;

const ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"];

const NUMBERED =
  /^[\s#(]*(?:(?:option|number|no\.?)\s*|第)?(\d)(?:st|nd|rd|th|番目?|つ目|个|번)?(?:です|で|,? please)?[\s.)。!]*$/i;
const ORDINAL = /^\W*(?:the )?(\w+)(?: one| option)?(?:,? please)?\W*$/i;

const LEAD = String.raw`^\W*(?:(?:actually|ok(?:ay)?|instead|never ?mind|now)\W+)*(?:please |(?:can|could) you )?`;
const opening = (...starts: string[]): RegExp =>
  new RegExp(String.raw`${LEAD}(?:${starts.join("|")})\b`, "i");

const COUNTS = opening("how (?:many|much)", "(?:are|is) there", "do we have");
const ASKS = opening(
  "(?:what|which)(?! about)|who(?: is| are| was| were|'s)",
  "(?:when|where) (?:is|are|was|were|did|do|does)",
  "list|show|give me|tell me|find|count (?:the|all|our)",
  "delete|remove|drop|update|insert|rename|create|add an?",
);
/** A request in note form, "Top 5 by revenue". It could define a term, but picks no value. */
const JOTS = opening("top|total|average|number of", String.raw`\w+ (?:by|per)`);

const DESCRIBES = /\b(?:those|the ones?|i meant?)\b|\b(?:them|both|either)(?:,? please)?\W*$/i;
/** A reply may end in a question mark too, but then it tends to hold a hedge, or a figure that is no year. */
const GUESSES = /\b(?!(?:19|20)\d\d\b)\d|\b(?:maybe|perhaps|say|about)\b/i;
const WITHDRAWS = /^\W*(?:never ?mind|forget (?:it|that))\b/i;

/** How a request ends in Japanese, or asks for a figure or a list in Chinese. */
const ASKS_UNSPACED =
  /(?:ですか|ますか|教えて(?:ください)?|見せて(?:ください)?)[。?？]?$|多少|哪些|^列出/u;
const QUESTION_MARK = /[?？؟]\s*$/;
const MIN_QUESTION_WORDS = 4;

/** True for a reply that decides nothing, from which nothing is to be learnt. */
export function isShrug(reply: string): boolean {
  return SHRUG.test(reply);
}

/** The option that a reply picks: by its number, in full, or by words that no other option has. */
export function optionPicked(reply: string, options: string[]): string | undefined {
  const text = reply.normalize("NFKC");
  const exact = options.find((option) => folded(option) === folded(text));
  const ordinal = text.match(ORDINAL)?.[1]?.toLowerCase() ?? "";
  const number = Number(text.match(NUMBERED)?.[1] ?? ORDINALS.indexOf(ordinal) + 1);

  const said = nameWords(text).filter((word) => !["the", "one", "please"].includes(word));
  const holders = options.filter((option) =>
    said.every((word) => nameWords(option).includes(word)),
  );
  const only = said.length > 0 && holders.length === 1 ? holders[0] : undefined;
  return exact ?? options[number - 1] ?? only;
}

/** True when a message is plainly a request of its own, and no reply to the clarification. */
export function isNewQuestion(text: string, { about, term, options }: Clarification): boolean {
  if (isAnnounced(text) || [WITHDRAWS, COUNTS, ASKS_UNSPACED].some((form) => form.test(text))) {
    return true;
  }
  if (DESCRIBES.test(text)) {
    return false;
  }
  if (ASKS.test(text) || (about === "value" && JOTS.test(text))) {
    return true;
  }
  const offered = new Set(options.flatMap(stemsIn));
  const own = stemsIn(term);
  return (
    QUESTION_MARK.test(text) &&
    nameWords(text).length >= MIN_QUESTION_WORDS &&
    !GUESSES.test(text) &&
    !stemsIn(text).some((stem) => offered.has(stem) && !own.includes(stem))
  );
}
