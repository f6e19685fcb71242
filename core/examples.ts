/** A question, and SQL that the tenant vouches for. */
export interface VerifiedQuery {
  id: string;
  question: string;
  evidence?: string;
  sql: string;
  source: "api" | "feedback";
  createdAt: string;
}

export const RATINGS = ["up", "down"] as const;

/** What somebody said of an answer. It changes no later answer until the tenant accepts it. */
export interface Feedback {
  /** The answer's id. */
  id: string;
  rating: (typeof RATINGS)[number];
  comment?: string;
  question: string;
  evidence?: string;
  /** True when the question leans on earlier ones, and must be reworded to be accepted. */
  followsUp: boolean;
  answeredSql: string | null;
  /** Any date that was worked out into that SQL was right for this moment. */
  answeredAt?: string;
  correctedSql?: string;
  /** The end user who gave it. */
  subject?: string;
  createdAt: string;
}
