import { z } from "@hono/zod-openapi";
import { DEFAULT_PRESET, PRESET_NAMES, presetOptions } from "../../agents/presets.ts";
import {
  ANSWER_ORIGINS,
  ANSWER_STATUSES,
  type Answer,
  CONFIDENCE_LEVELS,
  REPAIR_KINDS,
} from "../../core/answer.ts";
import { CHANGE_KINDS, CHANGE_STATES } from "../../core/change.ts";
import { KNOWLEDGE_KINDS } from "../../core/knowledge.ts";
import { MODEL_ROLES } from "../../core/model.ts";
import { COLUMN_TYPES, DEFAULT_RESULT_LIMITS, MAX_ROWS, type Result } from "../../core/result.ts";
import { errorCodeSchema } from "../problem.ts";

export const cellSchema = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const result = z.object({
  columns: z.array(z.object({ name: z.string(), type: z.enum(COLUMN_TYPES) })),
  rows: z.array(z.array(cellSchema)),
  truncated: z.boolean().describe("True when rows were left out or a cell was shortened."),
});

export const resultSchema = result.openapi("Result") satisfies z.ZodType<Result>;

const step = z.object({
  name: z.string(),
  ms: z.number(),
  notes: z.array(z.string()).optional().describe("What it worked out, such as sub-questions."),
  degraded: z.string().optional().describe("Why it fell back to doing less."),
  endpointFailure: errorCodeSchema.optional().describe("How a model that it did without failed."),
});

const tracedCall = z.object({
  step: z.string(),
  role: z.enum(MODEL_ROLES),
  messages: z.array(
    z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }),
  ),
  completions: z.array(z.object({ text: z.string(), cutOff: z.boolean() })),
});

const trace = z.object({
  calls: z.array(tracedCall),
  findings: z.array(z.object({ step: z.string(), name: z.string(), value: z.unknown() })),
});

const texts = z.array(z.string());

const confidence = z.object({ level: z.enum(CONFIDENCE_LEVELS), reasons: texts });

const repair = z.object({ kind: z.enum(REPAIR_KINDS), from: z.string(), to: z.string() });

const unmatched = z.object({
  table: z.string(),
  column: z.string(),
  text: z.string(),
  near: texts,
});

const knowledgeUsed = z.object({
  name: z.string(),
  kind: z.enum(KNOWLEDGE_KINDS),
  definition: z.string(),
  synonyms: texts.optional(),
  sql: z.string().optional(),
  uses: texts.optional(),
});

const unclear = z.object({ about: z.enum(["term", "value", "reading"]), term: z.string() });

export const changeSchema = z
  .object({
    kind: z.enum(CHANGE_KINDS),
    table: z.string(),
    affectedRows: z.int(),
    indirectRows: z
      .int()
      .optional()
      .describe("Further rows that triggers and foreign keys change."),
    previewedAt: z.iso.datetime().optional().describe("The moment that now means in the SQL."),
    before: resultSchema,
    after: resultSchema,
    effect: z.string().describe("A digest. Approval is refused if the effect would now differ."),
    state: z.enum(CHANGE_STATES),
    expiresAt: z.iso.datetime(),
  })
  .openapi("Change");

export const answerSchema = z
  .object({
    id: z.string(),
    conversation: z.string().describe("Pass it back to ask a follow-up."),
    question: z.string(),
    status: z.enum(ANSWER_STATUSES),
    sql: z.string().nullable(),
    message: z
      .string()
      .nullable()
      .describe("The clarifying question, why there is no answer, or that no rows match."),
    code: errorCodeSchema.nullable().describe("Why the run failed, for programs."),
    ...result.shape,
    confidence: confidence.optional(),
    repairs: z.array(repair).optional().describe("What code changed in the model's SQL."),
    unmatched: z.array(unmatched).optional().describe("Texts that their columns do not hold."),
    assumptions: texts.optional(),
    knowledge: z.array(knowledgeUsed).optional().describe("The entries that the model was given."),
    clarification: unclear.extend({ options: texts }).optional(),
    clarified: z.array(unclear.extend({ asked: z.string(), reply: z.string() })).optional(),
    change: changeSchema.optional(),
    budget: z.object({ total: z.number(), spent: z.number() }).optional().describe("Of `agent`."),
    origin: z.enum(ANSWER_ORIGINS),
    usage: z.object({ modelCalls: z.int(), promptTokens: z.int(), completionTokens: z.int() }),
    steps: z.array(step),
    warnings: z.array(z.string()),
    trace: trace.optional(),
  })
  .openapi("Answer") satisfies z.ZodType<Answer>;

const maxRows = z.int().min(1).max(MAX_ROWS).default(DEFAULT_RESULT_LIMITS.maxRows);

export const askSchema = z
  .object({
    question: z.string().trim().min(1).max(4_000),
    evidence: z
      .string()
      .max(8_000)
      .nullish()
      .describe("Facts that help, such as what a term means."),
    preset: z.enum(PRESET_NAMES).optional().describe(`${DEFAULT_PRESET} unless given.`),
    options: presetOptions.optional().describe("Changes to the preset's parameters."),
    trace: z.boolean().optional().describe("Adds the prompts, replies and findings to the answer."),
    conversation: z
      .string()
      .nullish()
      .describe("From an earlier answer, to follow it up or reply to it."),
    maxRows,
    cache: z.boolean().optional().describe("False neither reads nor fills the cache of SQL."),
    verified: z
      .boolean()
      .optional()
      .describe("False leaves out this very question's verified query."),
    clarify: z
      .union([z.boolean(), z.int().min(0).max(10)])
      .optional()
      .describe("How many questions may be asked back: 2 unless given, and none if false."),
    maxCalls: z.int().min(0).max(1_000).optional().describe("The most model calls to make."),
    deadlineMs: z
      .int()
      .min(1)
      .max(3_600_000)
      .optional()
      .describe("The run then ends on its best answer so far."),
  })
  .openapi("Ask");

export const querySchema = z.object({ sql: z.string().min(1), maxRows }).openapi("Query");
