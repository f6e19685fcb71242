import { z } from "zod";
import type { Answer } from "../../../core/answer.ts";
import type { Change } from "../../../core/change.ts";
import { TabiyaError } from "../../../core/errors.ts";
import { answerSchema, askSchema, changeSchema, resultSchema } from "../../schemas/answers.ts";
import { firstThatFit, maxRowsArgument, ROOM, type Trimmer } from "../bounds.ts";
import { databaseArgument, tool } from "../tool.ts";

const NOT_APPLIED =
  "Nothing has changed. This is a preview, and no tool can approve it. A person can, in " +
  "Tabiya's console or API, by this answer's id.";

const sample = resultSchema.pick({ columns: true, rows: true });

const preview = changeSchema
  .pick({ kind: true, table: true, affectedRows: true, indirectRows: true, expiresAt: true })
  .extend({ before: sample, after: sample })
  .describe("A write that was proposed and not applied, with a sample of its rows.");

const definition = z.object({ name: z.string(), definition: z.string() });

const output = answerSchema
  .pick({
    id: true,
    conversation: true,
    status: true,
    message: true,
    sql: true,
    columns: true,
    rows: true,
    confidence: true,
    assumptions: true,
    unmatched: true,
    warnings: true,
  })
  .extend({
    definitions: z.array(definition).optional().describe("The owner's, that bear on the question."),
    change: preview.optional(),
  });

export const ask = tool({
  name: "ask",
  title: "Ask the database",
  description:
    "Answers a question in plain language with SQL and its rows. It knows the schema, the stored " +
    "values and the owner's definitions, so prefer it to writing SQL. Read `status`. `answered`: " +
    "report the rows, with any assumptions, unmatched texts or low confidence. " +
    "`needs_clarification`: put `message` to the user, then call again with their reply as " +
    "`question` and the same `conversation`. `needs_approval`: a write was only previewed, and no " +
    "tool applies it. `unanswerable`: the data cannot answer it.",
  // It changes no data, but it stores a conversation and may leave a write awaiting approval.
  annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  input: z.strictObject({
    question: askSchema.shape.question.describe("One question, or a reply to a clarification."),
    conversation: z
      .string()
      .optional()
      .describe("From an earlier answer, to follow it up or reply. Leave it out for a new topic."),
    evidence: z
      .string()
      .max(8_000)
      .optional()
      .describe("Facts that help, such as a term's meaning."),
    maxRows: maxRowsArgument,
    database: databaseArgument,
  }),
  output,

  async run({ database, ...request }, api, trim) {
    const answer = await api.post<Answer>(`${await api.databasePath(database)}/ask`, request);
    if (answer.status === "failed") {
      throw failureOf(answer);
    }
    return output.parse({
      ...answer,
      ...trim.result(answer, request.maxRows),
      message: answer.status === "needs_approval" ? NOT_APPLIED : answer.message,
      definitions: definitionsOf(answer, trim),
      change: answer.change && previewOf(answer.change, trim),
    });
  },
});

function failureOf({ code, message, sql }: Answer): TabiyaError {
  const tried = sql === null ? "" : `\nThe SQL that was tried: ${sql}`;
  return new TabiyaError(code ?? "no_sql", `${message}${tried}`);
}

function definitionsOf({ knowledge }: Answer, trim: Trimmer): object[] | undefined {
  if (knowledge === undefined) {
    return undefined;
  }
  const all = knowledge.map((entry) => ({
    name: entry.name,
    definition: trim.text(entry.definition),
  }));
  const kept = firstThatFit(all, ROOM / 4);
  if (kept.length < all.length) {
    trim.note(`Only ${kept.length} of ${all.length} definitions fit.`);
  }
  return kept;
}

function previewOf(change: Change, trim: Trimmer): object {
  const [before, after] = [change.before, change.after].map((rows) => {
    const kept = trim.rows(rows, ROOM / 2);
    if (rows.truncated || kept.rows.length < rows.rows.length) {
      trim.note("The change's rows are a sample. affectedRows counts them all.");
    }
    return kept;
  });
  return { ...change, before, after };
}
