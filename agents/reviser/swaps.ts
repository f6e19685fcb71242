import { folded } from "../likeness.ts";
import { comparedLiterals, textLiterals } from "../literals.ts";
import type { RanCandidate, RunContext, TriedCandidate } from "../step.ts";

/**
 * True when a revision drops a value that the asker named and the database may lack, or puts another
 * in its place. That finds rows, but for another question. Only the asker's side can offer a stand-in:
 * the question itself, its hint, a reply or a definition.
 */
export function swapsValue(
  revision: RanCandidate,
  original: TriedCandidate,
  { question, briefing }: RunContext,
): boolean {
  if (briefing === undefined || original.sql === null) {
    return false;
  }
  const asked = folded([question.text, ...question.history.map((turn) => turn.question)].join());
  const offered = [
    question.evidence ?? "",
    ...(question.clarified ?? []).map(({ reply }) => reply),
    ...briefing.knowledge.entries.flatMap(({ definition, sql = "" }) => [definition, sql]),
  ];

  // SQL that failed was never compared with the data, so any of its values may be absent.
  const atRisk =
    original.stage === "failed"
      ? comparedLiterals(original.sql)
      : (original.unmatched ?? []).map(({ text }) => text);
  const before = textLiterals(original.sql).map(folded);
  const after = textLiterals(revision.sql).map(folded);
  const kept = [...after, ...(revision.repairs ?? []).map(({ from }) => folded(from))];
  const lost = new Set(
    atRisk
      .map(folded)
      .filter((text) => /\p{L}/u.test(text) && asked.includes(text) && !kept.includes(text)),
  );

  const found = briefing.mentions
    .flatMap(({ matches }) => matches)
    .filter(({ score }) => score === 1 || original.stage === "failed")
    .map(({ value }) => folded(value));
  const isOffered = (text: string): boolean =>
    found.includes(text) ||
    offered.some(
      (words) =>
        words.split(/\s+/).map(folded).includes(text) ||
        textLiterals(words).map(folded).includes(text),
    );
  const standIns = new Set(
    after.filter((text) => text !== "" && !before.includes(text) && isOffered(text)),
  );
  return lost.size > standIns.size;
}
