import { z } from "zod";
import type { ValueMatch } from "../../../core/retrieval.ts";
import { firstThatFit, ROOM } from "../bounds.ts";
import { databaseArgument, READ_ONLY, tool } from "../tool.ts";

const match = z.object({
  table: z.string(),
  column: z.string(),
  value: z.string().describe("Exactly as it is stored."),
  score: z.number().describe("Up to 1, which differs at most in case, accents and spacing."),
});

export const findValues = tool({
  name: "find_values",
  title: "Find stored values",
  description:
    "Finds how a name, place, category or code is spelt in the database, and which columns hold " +
    "it, despite typos, case and accents. Use it before you filter on text in query, or when a " +
    "filter matches nothing. It knows short texts only, not numbers, dates or prose.",
  annotations: READ_ONLY,
  input: z.strictObject({
    text: z.string().trim().min(1).max(4_000).describe('One name or phrase, such as "sao paolo".'),
    limit: z.int().min(1).max(100).default(10),
    database: databaseArgument,
  }),
  output: z.object({ matches: z.array(match).describe("Best first.") }),

  async run({ database, text, limit }, api, trim) {
    const search = new URLSearchParams({ q: text, limit: String(limit) });
    const path = `${await api.databasePath(database)}/values?${search}`;
    const found = z.array(match).parse((await api.get<{ matches: ValueMatch[] }>(path)).matches);
    const matches = firstThatFit(found, ROOM);
    if (matches.length < found.length) {
      trim.note(`Only the best ${matches.length} matches fit.`);
    }
    return { matches };
  },
});
