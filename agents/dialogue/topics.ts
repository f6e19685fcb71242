import { nameWords } from "../../core/name-words.ts";
import type { Turn } from "../../core/question.ts";
import type { Schema, Table } from "../../core/schema.ts";
import { areJoined, isEnglish, stemsIn, stemsOfNames, tablesNamed } from "./words.ts";

const ANNOUNCED =
  /^\W*(?:(?:new|different|another|unrelated|separate) (?:topic|question|subject)\s*[:.,!—–-]|start(?:ing)? (?:over|afresh)\b|forget (?:all )?(?:that|this|it|everything)\s*[:.,!—–-])|^(?:別の質問|話は変わ|换个话题)/i;

/** Words that point back, or that only make sense beside something already said. */
const POINTS_BACK =
  /\b(?:th(?:ose|ese|em|ey|eirs?)|its?|he|she|him|his|hers?|ones|same|such|also|too|as well|instead|again|only|just|else|others?|another|rest|remaining|previous(?:ly)?|earlier|above|former|latter|results?|corresponding|respective|then|now|still|back|this(?! (?:year|quarter|month|week)\b)|(?:that|which|the \w+) one|(?:about|of|in|for|from|to|with|by|on|at|than|is|was|does|did|do|has|have) that|(?:that|each|both)(?=\W*$))\b|^\W*(?:and|but|or|so|ok(?:ay)?|no|yes|actually|also|(?:what|how) about|among|of|who|which (?:of|ha[sd]|have|is|are|was|were))\b/i;

const WHOLE_SENTENCE =
  /^\W*(?:please |(?:can|could) you (?:please )?)?(?:what|which|who|when|where|how|show|list|find|give|count|tell|return|get|display)\b/i;

/** Asks about a table as a whole: "How many employees are there?", "List all employees". */
const WHOLE_TABLE =
  /\b(?:(?:are|is) there|do we have|exist)\W*$|\b(?:list|show(?: me)?|are|of) (?:all|every) (?!the\b|of\b)/i;

/** Words that many questions share, whatever they are about. */
const EVERYDAY = new Set(
  stemsIn(`name id info information detail record data display unique ascending descending order
  alphabetical one two three five ten time year date any exist`),
);

/** True only on strong evidence that a question has nothing to do with the turns before it. */
export function opensTopic(text: string, topic: Turn[], schema: Schema): boolean {
  if (isAnnounced(text)) {
    return true;
  }
  if (!isEnglish(text) || !WHOLE_SENTENCE.test(text) || pointsBack(text)) {
    return false;
  }
  const named = tablesNamed(text, schema);
  const used = topic.flatMap((turn) => tablesOf(turn, schema));
  if (named.length === 0 || used.length === 0 || named.some((table) => used.includes(table))) {
    return false;
  }
  const isNextDoor = named.some((table) => used.some((other) => areJoined(table, other)));
  return (
    (!isNextDoor || WHOLE_TABLE.test(text)) &&
    !namesColumnOf(used, named, text) &&
    !topic.some((turn) => sharesWords(text, turn, schema))
  );
}

export function isAnnounced(text: string): boolean {
  return ANNOUNCED.test(text);
}

export function pointsBack(text: string): boolean {
  return POINTS_BACK.test(text);
}

/** True when both hold a word that the schema does not account for, such as a name or a term. */
export function sharesWords(text: string, turn: Turn, schema: Schema): boolean {
  const names = stemsOfNames(schema);
  const before = new Set(stemsIn(turn.question));
  return stemsIn(text).some((stem) => before.has(stem) && !names.has(stem) && !EVERYDAY.has(stem));
}

/** The tables that a turn's SQL or question names. The SQL may be a write, so it is not parsed. */
export function tablesOf({ question, sql }: Turn, schema: Schema): Table[] {
  const words = ` ${nameWords(sql.toLowerCase()).join(" ")} `;
  const inSql = schema.tables.filter(({ name }) =>
    words.includes(` ${nameWords(name.toLowerCase()).join(" ")} `),
  );
  return [...inSql, ...tablesNamed(question, schema)];
}

/** True when a word of the text belongs to the tables of before, and not to those that it names. */
function namesColumnOf(before: Table[], named: Table[], text: string): boolean {
  const stemsOf = (tables: Table[]): Set<string> =>
    new Set(
      tables.flatMap((table) => [table, ...table.columns]).flatMap(({ name }) => stemsIn(name)),
    );
  const [old, own] = [stemsOf(before), stemsOf(named)];
  return stemsIn(text).some((stem) => old.has(stem) && !own.has(stem) && !EVERYDAY.has(stem));
}
