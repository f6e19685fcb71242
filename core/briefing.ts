import type { KnowledgeFound } from "./knowledge.ts";
import type { Turn } from "./question.ts";
import type { ColumnMatch, ValueMatch } from "./retrieval.ts";

/** Words of a question that resemble stored values. */
export interface Mention {
  text: string;
  /** Best first. */
  matches: ValueMatch[];
}

/** What a question's own words point to in the database. */
export interface Survey {
  mentions: Mention[];
  columns: ColumnMatch[];
  /** Best first. Absent when the whole schema is small enough to show. */
  tables?: string[];
}

export interface Today {
  /** `YYYY-MM-DD`, in the time zone. */
  date: string;
  timezone: string;
}

/** All that is looked up for a question before the first model call, in one trip to the database object. */
export interface Briefing extends Survey {
  /** The nearest verified queries, best first. */
  examples: Turn[];
  knowledge: KnowledgeFound;
  today: Today;
}
