import type { Question } from "../../core/question.ts";
import type { Schema } from "../../core/schema.ts";
import { estimateTokens } from "../../core/tokens.ts";
import type { Gap, Indexed, KnowledgeBase } from "./base.ts";
import type { Entry } from "./entries.ts";
import { Passage } from "./labels.ts";
import { type Match, Ranker } from "./rank.ts";

export const KNOWLEDGE_TOKENS = 1_500;

/** How many entries that only resemble a question are taken. */
const MAX_RESEMBLING = 4;

export interface Reader {
  schema: Schema;
  sees(entry: Entry): boolean;
}

export interface Found {
  entries: Entry[];
  missing: string[];
}

/** The entries that bear on a question, with what they build on, as far as the budget goes. */
export function findKnowledge(base: KnowledgeBase, question: Question, reader: Reader): Found {
  const ranker = new Ranker(base, reader.schema);
  const sees = ({ entry }: Indexed): boolean => reader.sees(entry);
  const isOpen = ({ declared, labels }: Gap): boolean => declared || !ranker.isInSchema(labels);
  const matchesIn = (passage: Passage): Match[] =>
    ranker.matches(passage).filter(({ indexed }) => sees(indexed));

  const replies = (question.clarified ?? []).map(({ reply }) => reply);
  const own = new Passage([question.text, question.evidence, ...replies].join("\n"));
  const turns = question.history.toReversed().map((turn) => new Passage(turn.question));
  const matches = matchesIn(own);
  const earlier = turns.flatMap(matchesIn);

  // A question may name what entries only cite. The first that cites it may say something of it.
  const cited = new Map<string, Indexed>();
  for (const indexed of base.all) {
    for (const gap of base.gapsOf(indexed)) {
      const isNamedIn = (passage: Passage): boolean => ranker.nearlyNames(passage, gap.labels);
      const isNew = !cited.has(gap.name) && isNamedIn(own) && !turns.some(isNamedIn);
      if (isNew && isOpen(gap) && sees(indexed)) {
        cited.set(gap.name, indexed);
      }
    }
  }

  const chains = new Chains(base, sees);
  const needed = chains.add(named(matches));
  const settled = chains.add(named(earlier));
  const likely = resembling(matches).slice(0, MAX_RESEMBLING);
  for (const indexed of [...likely, ...resembling(earlier).slice(0, 1), ...cited.values()]) {
    chains.add([indexed]);
  }

  const gapsIn = (chain: Indexed[]): string[] =>
    chain.flatMap((indexed) => base.gapsOf(indexed).filter(isOpen)).map(({ name }) => name);
  // An earlier turn got past its own gaps, and its SQL shows how.
  const passed = gapsIn(settled);
  const missing = [...cited.keys(), ...gapsIn(needed)].filter((name) => !passed.includes(name));
  return { entries: chains.inOrder(), missing: [...new Set(missing)] };
}

function named(matches: Match[]): Indexed[] {
  return matches.filter(({ named }) => named).map(({ indexed }) => indexed);
}

function resembling(matches: Match[]): Indexed[] {
  return matches.filter(({ named }) => !named).map(({ indexed }) => indexed);
}

/** Gathers entries with those that they build on, within the budget. */
class Chains {
  readonly #base: KnowledgeBase;
  readonly #sees: (indexed: Indexed) => boolean;
  readonly #taken = new Set<Indexed>();
  #room = KNOWLEDGE_TOKENS;

  constructor(base: KnowledgeBase, sees: (indexed: Indexed) => boolean) {
    this.#base = base;
    this.#sees = sees;
  }

  /** Takes the roots, then their links level by level, so that the budget cuts what is farthest. */
  add(roots: Indexed[]): Indexed[] {
    const queue = new Set(roots);
    for (const indexed of queue) {
      if (this.#take(indexed)) {
        for (const link of this.#base.linksOf(indexed).filter(this.#sees)) {
          queue.add(link);
        }
      }
    }
    return [...queue].filter((indexed) => this.#taken.has(indexed));
  }

  /** Each comes after those that it builds on. A cycle is cut where it closes. */
  inOrder(): Entry[] {
    const seen = new Set<Indexed>();
    const after = (indexed: Indexed): Entry[] => {
      if (seen.has(indexed) || !this.#taken.has(indexed)) {
        return [];
      }
      seen.add(indexed);
      return [...this.#base.linksOf(indexed).flatMap(after), indexed.entry];
    };
    return [...this.#taken].flatMap(after);
  }

  /** The first is taken whatever its size, or a long entry could never be used. */
  #take(indexed: Indexed): boolean {
    const { name, definition, sql = "" } = indexed.entry;
    const tokens = estimateTokens(`${name}: ${definition} ${sql}`);
    if (!this.#taken.has(indexed) && (tokens <= this.#room || this.#taken.size === 0)) {
      this.#taken.add(indexed);
      this.#room -= tokens;
    }
    return this.#taken.has(indexed);
  }
}
