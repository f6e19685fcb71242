// PLACEHOLDER
import type { Survey } from "../../core/briefing.ts";
import type { KnowledgeFound } from "../../core/knowledge.ts";
import type { Question } from "../../core/question.ts";
import type { DatabaseView } from "../../core/view.ts";

/** Finds what a question's own words point to, with no chat call. It runs beside the indexes. */
export async function survey(
  _question: Question,
  _knowledge: KnowledgeFound,
  _database: Omit<DatabaseView, "execute">,
): Promise<Survey> {
  return { mentions: [], columns: [] };
}
