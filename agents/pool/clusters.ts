import type { Contender, RanCandidate, RunState } from "../step.ts";

/** Candidates that gave the same result. */
export interface Cluster {
  members: [RanCandidate, ...RanCandidate[]];
  votes: number;
}

/**
 * Groups the candidates that ran by their results: most votes first, and rows before none in a tie.
 * Unrelated mistakes all find nothing, so an empty result has only the votes of its heaviest query.
 * A write counts only where no read ran.
 */
export function clustersOf(
  pool: Pick<Contender, "candidate" | "weight">[],
  by: "ordered" | "unordered" = "ordered",
): Cluster[] {
  const clusters = new Map<string, Cluster>();
  const anyRead = pool.some(({ candidate }) => candidate.stage === "ran" && !candidate.writes);
  for (const { candidate, weight } of pool) {
    if (candidate.stage !== "ran" || (candidate.writes && anyRead)) {
      continue;
    }
    const key = isEmpty(candidate) ? `empty ${spaced(candidate.sql)}` : candidate.summary[by];
    const cluster = clusters.get(key);
    if (cluster === undefined) {
      clusters.set(key, { members: [candidate], votes: weight });
    } else {
      cluster.members.push(candidate);
      cluster.votes += weight;
    }
  }

  const ranked = [...clusters.values()].sort(
    (a, b) => b.votes - a.votes || Number(isEmpty(a.members[0])) - Number(isEmpty(b.members[0])),
  );
  const [heaviest, ...lighter] = ranked.filter(({ members }) => isEmpty(members[0]));
  heaviest?.members.push(...lighter.flatMap(({ members }) => members));
  return ranked.filter((cluster) => !lighter.includes(cluster));
}

/** The results that tests are to tell apart: those that a vote left level, or with no vote, all. */
export function rivalsIn({ pool, poll }: RunState): Cluster[] {
  const tied = poll?.tied.flatMap(
    (sql) => pool.find(({ candidate }) => candidate.sql === sql) ?? [],
  );
  return clustersOf(tied ?? pool);
}

export function isEmpty({ summary }: RanCandidate): boolean {
  return summary.rowCount === 0;
}

/** Equal for queries that differ only in layout. */
export function spaced(sql: string | null): string | undefined {
  return sql?.replace(/[\s;]+/g, " ").trim();
}

export function heaviestFirst<Item extends { weight: number }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => b.weight - a.weight);
}
