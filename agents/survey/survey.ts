import type { Mention, Survey } from "../../core/briefing.ts";
import type { KnowledgeFound } from "../../core/knowledge.ts";
import type { Question } from "../../core/question.ts";
import type { Retrieval } from "../../core/retrieval.ts";
import { qualifiedName, type Schema } from "../../core/schema.ts";
import { folded, stem } from "../likeness.ts";
import { bridged } from "../schema/bridges.ts";
import { mentionsIn } from "./mentions.ts";
import { type Phrase, phrasesIn, quotedIn } from "./phrases.ts";

/** A schema within both is shown whole, so that every question shares the prompt's prefix. */
const SMALL = { tables: 30, columns: 300 };

const MATCHES_PER_PHRASE = 16;
const MAX_MENTIONS = 8;
const SEARCHED_TABLES = 10;
const SEARCHED_COLUMNS = 60;

/** Tables that are shown only because they hold a value that the question names. */
const MAX_HOLDERS = 3;

type Searchable = Retrieval & { schema: Schema };

const vocabularies = new WeakMap<Schema, Set<string>>();

/** Finds what a question's own words point to, with no chat call. It runs beside the indexes. */
export async function survey(
  question: Question,
  knowledge: KnowledgeFound,
  database: Searchable,
): Promise<Survey> {
  const { schema } = database;
  if (isSmall(schema)) {
    return { mentions: await findMentions(question, database), columns: [] };
  }

  const topic = topicOf(question, knowledge);
  const [mentions, found, [columns = []]] = await Promise.all([
    findMentions(question, database),
    database.findTables(topic, SEARCHED_TABLES),
    database.findColumns([topic], SEARCHED_COLUMNS),
  ]);
  const sql = [question.history.at(-1), ...knowledge.entries].map((item) => item?.sql ?? "");
  const ranked = [...tablesIn(sql.join("\n"), schema), ...found, ...holders(mentions, found)];
  // With no lead at all, the prompt shows as much as fits.
  const tables = ranked.length > 0 ? bridged(schema, ranked).flat() : undefined;
  return { mentions, columns, tables };
}

function isSmall({ tables }: Schema): boolean {
  const columns = tables.reduce((sum, table) => sum + table.columns.length, 0);
  return tables.length <= SMALL.tables && columns <= SMALL.columns;
}

/** A hint is prose about columns, so only what it quotes is looked up. */
async function findMentions(question: Question, database: Searchable): Promise<Mention[]> {
  const { text, evidence = "", clarified = [] } = question;
  const vocabulary = vocabularyOf(database.schema);
  const isName = (word: string): boolean => vocabulary.has(stem(word));
  const definitions = clarified.filter(({ about }) => about === "term").map(({ reply }) => reply);
  const sources: { text: string; phrases: Phrase[] }[] = [
    ...[text, ...definitions].map((said) => ({ text: said, phrases: phrasesIn(said, isName) })),
    { text: evidence, phrases: quotedIn(evidence) },
  ];

  const probes = [...new Set(sources.flatMap(({ phrases }) => phrases.map(({ text }) => text)))];
  const found = probes.length > 0 ? await database.findValues(probes, MATCHES_PER_PHRASE) : [];
  const matchesOf = (phrase: Phrase) => found[probes.indexOf(phrase.text)] ?? [];
  return sources
    .flatMap(({ text, phrases }) => mentionsIn(text, phrases, phrases.map(matchesOf)))
    .filter((mention, index, all) => all.findIndex(({ text }) => text === mention.text) === index)
    .slice(0, MAX_MENTIONS);
}

/** The names of tables and columns. In a question, such a word means that and not a value. */
function vocabularyOf(schema: Schema): Set<string> {
  const vocabulary =
    vocabularies.get(schema) ??
    new Set(
      schema.tables
        .flatMap((table) => [table, ...table.columns])
        .map(({ name }) => stem(folded(name))),
    );
  vocabularies.set(schema, vocabulary);
  return vocabulary;
}

/** All that says what the question is about. A follow-up may say little by itself. */
function topicOf(question: Question, { entries }: KnowledgeFound): string {
  return [
    question.text,
    question.evidence,
    ...(question.clarified ?? []).map(({ reply }) => reply),
    ...entries.map(({ definition }) => definition),
    question.history.at(-1)?.question,
  ]
    .filter(Boolean)
    .join("\n");
}

function tablesIn(sql: string, { tables }: Schema): string[] {
  const names = sql.toLowerCase().match(/"[^"]+"|[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const named = new Set(names.map((name) => name.replaceAll('"', "")));
  return tables.filter(({ name }) => named.has(name.toLowerCase())).map(qualifiedName);
}

/** For each exact mention that the tables found do not hold, the first table that does. */
function holders(mentions: Mention[], found: string[]): string[] {
  return mentions
    .filter(({ matches }) => !matches.some(({ table }) => found.includes(table)))
    .flatMap(({ matches: [best] }) => (best?.score === 1 ? [best.table] : []))
    .slice(0, MAX_HOLDERS);
}
