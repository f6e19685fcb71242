export const KNOWLEDGE_KINDS = ["term", "formula", "rule"] as const;

/** Something that the business knows and the schema does not say. */
export interface KnowledgeEntry {
  name: string;
  kind: (typeof KNOWLEDGE_KINDS)[number];
  definition: string;
  synonyms?: string[];
  sql?: string;
  /** The names of the entries that this one builds on. */
  uses?: string[];
}

export interface KnowledgeFound {
  /** Each comes after those that it builds on. */
  entries: KnowledgeEntry[];
  /** Names that those entries build on, and that nothing defines. */
  missing: string[];
}
