import { qualifiedName, type Schema } from "../../core/schema.ts";
import { estimateTokens } from "../../core/tokens.ts";
import { parseQuery } from "../../sql/parse.ts";
import { resolve } from "../../sql/resolve.ts";
import type { Cluster } from "../pool/clusters.ts";
import { summaryText } from "../pool/summary.ts";
import { disclosedCandidate } from "../privacy.ts";
import type { Budget } from "../prompt-budget.ts";
import { fenced, paragraphs } from "../prompt-text.ts";
import { type SchemaView, schemaInPlay } from "../schema/in-play.ts";
import type { Selection } from "../schema/selection.ts";
import type { RanCandidate, RunContext, RunState } from "../step.ts";

const SAMPLE_ROWS = [20, 5, 1, 0];

/** One candidate for each distinct result, as the tester is shown them. */
export interface LineUp {
  /** Numbered from one in the text. */
  clusters: Cluster[];
  text: string;
  /** Only the columns that the candidates use. */
  view: SchemaView;
}

/** Candidates get half of a prompt. Sample rows go first, then the results with the fewest votes. */
export function lineUp(
  all: Cluster[],
  { room }: Budget,
  state: RunState,
  context: RunContext,
): LineUp {
  const fits = (text: string) => estimateTokens(text) <= room / 2;
  const clustersText = (some: Cluster[], rows: number): string =>
    candidatesText(
      some.map(({ members }) => disclosedCandidate(members[0], context.database)),
      rows,
    );
  let clusters = all;
  while (clusters.length > 2 && !fits(clustersText(clusters, 0))) {
    clusters = clusters.slice(0, -1);
  }
  if (clusters.length < all.length) {
    context.report.note(
      `To fit the model's context, ${clusters.length} of ${all.length} results are compared.`,
    );
  }

  const rows = SAMPLE_ROWS.find((count) => fits(clustersText(clusters, count))) ?? 0;
  const selection = clusters.flatMap(({ members }) =>
    columnsUsed(members[0].sql, context.database.schema),
  );
  return {
    clusters,
    text: clustersText(clusters, rows),
    view: schemaInPlay({ ...state, selection }, context, "profiled"),
  };
}

function candidatesText(candidates: RanCandidate[], rows: number): string {
  return paragraphs(
    ...candidates.map(
      ({ sql, summary }, index) =>
        `Candidate ${index + 1}:\n${fenced(sql)}\nReturns ${summaryText(summary, rows)}`,
    ),
  );
}

function columnsUsed(sql: string, schema: Schema): Selection {
  const { relations, meanings } = resolve(parseQuery(sql, schema.dialect), schema);
  const fields = [...meanings.values()].flatMap((meaning) =>
    meaning.kind === "field" ? [meaning.field] : [],
  );
  return [...relations.values()].flatMap((relation) => {
    const columns = fields
      .filter((field) => field.relation === relation)
      .map(({ name, column }) => column?.name ?? name);
    return relation.table ? [{ name: qualifiedName(relation.table), columns }] : [];
  });
}
