import type { Question } from "../../core/question.ts";
import type { Filter } from "../../sql/repair/literals.ts";
import { likeness } from "../likeness.ts";
import type { Absence } from "./absences.ts";
import { changedWord, editsBetween, isSameSpelling, isSlip, wordsOf } from "./spelling.ts";

const MAX_NEAR = 5;
const MIN_LIKENESS = 0.5;

/** A slip changes at most two doubled letters, or a plural's ending. */
const MAX_EDITS = 3;

/** The one stored value that an absent text surely stands for. `filters` are all of the query's. */
export function meantValue(
  absence: Absence,
  filters: Filter[],
  question: Question,
): string | undefined {
  const { filter, neighbours, isExhaustive, isKnownElsewhere } = absence;
  const { text, column } = filter;
  const same = neighbours.filter((value) => isSameSpelling(value, text));
  if (same.length > 0 || !isExhaustive || isKnownElsewhere) {
    return same.length === 1 ? same[0] : undefined;
  }

  const close = neighbours
    .filter((value) => Math.abs(value.trim().length - text.trim().length) <= MAX_EDITS)
    .map((value) => ({ value, edits: editsBetween(text, value) }))
    .sort((a, b) => a.edits - b.edits);
  const [best, rival] = close;
  if (best === undefined || best.edits > MAX_EDITS || best.edits === rival?.edits) {
    return undefined;
  }
  // A query that names both takes them for two things.
  const isNamedToo = filters.some((other) => other.column === column && other.text === best.value);
  const isSure = isSlip(text, best.value, filter) || isMiscopied(text, best.value, question);
  return isSure && !isNamedToo ? best.value : undefined;
}

/** The stored values most like an absent text, best first. */
export function nearValues({ filter, neighbours }: Absence): string[] {
  const text = wordsOf(filter.text).join(" ");
  return neighbours
    .map((value) => {
      const stored = wordsOf(value).join(" ");
      const isPart = ` ${stored} `.includes(` ${text} `) || ` ${text} `.includes(` ${stored} `);
      return { value, score: Math.max(likeness(text, stored), isPart ? MIN_LIKENESS : 0) };
    })
    .filter(({ score }) => score >= MIN_LIKENESS)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_NEAR)
    .map(({ value }) => value);
}

/** The asker wrote the stored value, and the text that is one edit from it is the model's alone. */
function isMiscopied(text: string, stored: string, question: Question): boolean {
  const { history, evidence = "", clarified = [] } = question;
  const earlier = [...history.map((turn) => turn.question), ...clarified.map(({ reply }) => reply)];
  const spaced = (words: string): string => ` ${wordsOf(words.replace(/\p{P}/gu, " ")).join(" ")} `;
  return (
    changedWord(text, stored) !== undefined &&
    editsBetween(text, stored) === 1 &&
    spaced(question.text).includes(spaced(stored)) &&
    ![question.text, evidence, ...earlier].some((said) => spaced(said).includes(spaced(text)))
  );
}
