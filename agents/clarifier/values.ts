import type { Briefing, Mention } from "../../core/briefing.ts";
import { nameWords } from "../../core/name-words.ts";
import type { Question } from "../../core/question.ts";
import type { ValueMatch } from "../../core/retrieval.ts";
import { qualifiedName, type Schema, type Table } from "../../core/schema.ts";
import type { DatabaseView } from "../../core/view.ts";
import { areJoined, isEnglish, stemsIn, stemsOfNames } from "../dialogue/words.ts";
import { folded } from "../likeness.ts";
import { isFraming, isUnspaced } from "../survey/phrases.ts";
import { type Ambiguity, isDefined, isKey, isSettled, MAX_OPTIONS } from "./ambiguity.ts";

/** The asker wants everything that matches. */
const WANTS_ALL =
  /\b(?:contain\w*|includ\w+|(?<!(?:would|'d) )like|match\w*|substring|words?|letters?|phrase|mention\w*|related|start\w*|begin\w*|end(?:s|ing)?|prefix|suffix|(?:in|as part of) (?:its|their|the|his|her) \w*\s?(?:name|title|description)s?|(?:sur|first |last |family )names?)\b|含|包含|始ま|終わ/iu;

/** Words of a column's name that do not say what kind of thing it holds. */
const BLAND = new Set(stemsIn("name title label text value description desc"));

/** Capitalised, and yet no name. */
const CALENDAR =
  /^(?:January|February|March|April|May|June|July|August|September|October|November|December|\w+day|(?:Second|Minute|Hour|Day|Week|Month|Quarter|Year)s?)$/;

/** A value that is longer than the asker's words by more than this is a sentence that holds them. */
const MAX_MORE_WORDS = 3;

type Setting = Pick<DatabaseView, "schema" | "privateValues">;

/** A column that holds a match. */
interface Place extends ValueMatch {
  of: Table;
}

/** Words of a question that could each be one of several stored things. */
export function ambiguousValues(
  question: Question,
  briefing: Briefing,
  database: Setting,
): Ambiguity[] {
  return briefing.mentions
    .filter(({ text, matches }) => matches.length > 1 && isName(text, question.text))
    .filter(({ text }) => !isSettled(text, question) && !isInNames(text, database.schema))
    .filter(({ text }) => !isDefined(text, briefing.knowledge.entries))
    .flatMap((mention) => ambiguityOf(mention, question, database) ?? []);
}

function ambiguityOf(
  mention: Mention,
  question: Question,
  database: Setting,
): Ambiguity | undefined {
  const { text: term, matches } = mention;
  const isExact = matches.every(({ score }) => score === 1);
  const rest = [question.text.replace(term, " "), question.history.at(-1)?.sql].join(" ");
  const places = placesOf(matches, database.schema);
  const rivals = isExact
    ? rivalColumns(places, rest, database.schema)
    : rivalValues(places, term, rest);
  if (rivals.length < 2 || WANTS_ALL.test(question.text)) {
    return undefined;
  }

  const assumption = `"${term}" could be several things. The SQL shows which was taken.`;
  // A picked option goes into the prompt. The asker's own spelling may, but a stored value may not.
  const options = rivals.map(
    ({ value, table, column }) => `${isExact ? term : value} (${table}.${column})`,
  );
  const offered = database.privateValues && !isExact ? [] : options.slice(0, MAX_OPTIONS);
  return { about: "value", term, options: offered, assumption };
}

/** One text in columns that mean different things, as Georgia is a state and a first name. */
function rivalColumns(places: Place[], rest: string, { tables }: Schema): Place[] {
  const isOneTable = new Set(places.map(({ table }) => table)).size === 1;
  const said = new Set(stemsIn(rest));
  const isPointedAt = ({ table, column }: Place): boolean =>
    [...kindOf(column), ...(isOneTable ? [] : stemsIn(table))].some((stem) => said.has(stem));
  const isRole = ({ of, column }: Place): boolean =>
    isKey(of, { name: column }) ||
    /from|\bto\b|origin|source|dest|home|away/.test(nameWords(column).join(" "));
  // Tables that lie close together repeat one thing's name: an artist, their album, its composer.
  const isRepeated = ({ of }: Place): boolean =>
    places.some((other) => other.of !== of && areClose(of, other.of, tables));
  if ([isPointedAt, isRole, isRepeated].some((test) => places.some(test))) {
    return [];
  }
  return places.filter(
    (place, index) => !places.slice(0, index).some((it) => isSameKind(it, place)),
  );
}

/** Values that each hold the text, as John Smith and Jane Smith do, or are each a slip from it. */
function rivalValues(places: Place[], term: string, rest: string): Place[] {
  const said = new Set(stemsIn(rest));
  const pointedAt = places.filter(({ table, column }) =>
    [...stemsIn(table), ...kindOf(column)].some((stem) => said.has(stem)),
  );
  const names = (pointedAt.length > 0 ? pointedAt : places).filter(
    ({ value }) => nameWords(value).length <= nameWords(term).length + MAX_MORE_WORDS,
  );
  const [best] = names;
  return names
    .filter(({ table, column }) => table === best?.table && column === best.column)
    .filter(
      ({ value }, index, all) =>
        all.findIndex((it) => folded(it.value) === folded(value)) === index,
    );
}

/** `Country` and `BillingCountry` hold one kind of thing, as do `country.name` and `Country`. */
function isSameKind(a: Place, b: Place): boolean {
  const kind = ({ table, column }: Place): string[] =>
    kindOf(column).length > 0 ? kindOf(column) : stemsIn(table);
  const sharesWord = stemsIn(a.column).some((stem) => stemsIn(b.column).includes(stem));
  return (a.table === b.table && sharesWord) || kind(a).some((stem) => kind(b).includes(stem));
}

function areClose(a: Table, b: Table, tables: Table[]): boolean {
  return (
    areJoined(a, b) || tables.some((between) => areJoined(a, between) && areJoined(between, b))
  );
}

/** "Album" means the table, though some titles hold the word. */
function isInNames(text: string, schema: Schema): boolean {
  const stems = stemsIn(text);
  return stems.length > 0 && stems.every((stem) => stemsOfNames(schema).has(stem));
}

function kindOf(column: string): string[] {
  return stemsIn(column).filter((stem) => !BLAND.has(stem));
}

function placesOf(matches: ValueMatch[], { tables }: Schema): Place[] {
  const places = matches.flatMap((match) => {
    const of = tables.find((table) => qualifiedName(table) === match.table);
    return of === undefined ? [] : [{ ...match, of }];
  });
  // A view repeats what its tables hold.
  const inTables = places.filter(({ of }) => of.kind === "table");
  return inTables.length > 0 ? inTables : places;
}

/** An everyday word matches many values by chance. Capitals or quotes show that a name was meant. */
function isName(term: string, text: string): boolean {
  const at = text.indexOf(term);
  const isQuoted = /["'‘“„«「『]/.test(text.charAt(at - 1));
  const isCapital = /^\p{Lu}/u.test(term) && (at > 0 || !isEnglish(text));
  // "Christmas songs" are all that match.
  const [, plural] = text.slice(at + term.length).match(/^ ([a-z]{3,}s)\b/) ?? [];
  const isClass = plural !== undefined && !isFraming(plural) && isEnglish(text);
  const isMarked = isQuoted || isUnspaced(term) || (isCapital && !isClass && !CALENDAR.test(term));
  return at >= 0 && term.length > 1 && isMarked;
}
