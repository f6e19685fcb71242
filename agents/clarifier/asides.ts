const SENTENCE_START = String.raw`(?<=^|[.!?]\s)`;
const VERDICT = "(?:(?:very|all|not|no) )?(?:good|bad|solid|weird|unusual|suspicious)";
const FILLERS = String.raw`(?:(?:ok(?:ay)?|no|yes|thanks|hi|hello|now|also|please|(?:can|could) you)\W+)*`;

/** A lookbehind for the start of a request with one of these verbs, and then `between`. */
function afterVerb(verbs: string, between: string): string {
  return `(?<=${SENTENCE_START}${FILLERS}(?:${verbs}) ${between})`;
}

const ANY_WORDS = "[^.!?]{0,200}";
const TO_END_OF_PHRASE = String.raw`.+?(?= (?:for|from|of|to|with|where|wh(?:o|ich|en)|that|if)\b|[,.!?](?:\s|$)|$)`;

const ASIDES = [
  // "Good morning", "Ok good, now…", "That looks bad", "Is it safe to…"
  String.raw`\bgood (?:morning|afternoon|evening|day|job|work|point)\b`,
  `${SENTENCE_START}${FILLERS}(?:looks |sounds )?${VERDICT}(?=[,.!])`,
  String.raw`${SENTENCE_START}${FILLERS}(?:it|that|this)(?:['’]s| is| was| looks| seems) ${VERDICT}\b`,
  String.raw`\b(?:is it|would it be) \w+(?= to\b)`,

  // "Add a customer called Smith", "Add Smith as a new customer"
  afterVerb("add|insert|create|make|save", `${ANY_WORDS}\\b(?:called|named|titled) `) +
    TO_END_OF_PHRASE,
  `${afterVerb("add|insert", "")}${ANY_WORDS}(?= as an? new )`,

  // "Add a vip flag", "Add a column for the loyalty score"
  String.raw`${afterVerb("add|create", "an? ")}(?:\S+ ){1,3}(?:column|field|flag|index)\b`,
  afterVerb("add|create", "an? (?:new )?(?:column|field) (?:for )?") + TO_END_OF_PHRASE,

  // "Mark order 7 as urgent", "Rename the tier to premium"
  afterVerb("mark|flag|label|tag|save", `${ANY_WORDS}\\bas `) + TO_END_OF_PHRASE,
  afterVerb("rename", `${ANY_WORDS}\\bto `) + TO_END_OF_PHRASE,
];

const ASIDE = new RegExp(ASIDES.join("|"), "gi");

/** An English message without the words that need no meaning: small talk, and names that it gives to something. */
export function withoutAsides(text: string): string {
  return text.replace(ASIDE, "…");
}
