/** An earlier question of the conversation, and the SQL that answered it. */
export interface Turn {
  question: string;
  sql: string;
  /** Set on a change that was never approved, or was undone. */
  unapplied?: true;
}

/** A question that Tabiya asks back. The answer's `message` holds its wording. */
export interface Clarification {
  about: "term" | "value" | "reading";
  /** The words of the question that it turns on. */
  term: string;
  options: string[];
}

/** A clarification that has had its reply. */
export interface Clarified {
  about: Clarification["about"];
  term: string;
  asked: string;
  reply: string;
}

export interface Question {
  text: string;
  /** Facts that the asker supplies with the question, such as what a term means. */
  evidence?: string;
  /** The conversation's earlier answered questions, oldest first. */
  history: Turn[];
  /** What the asker has replied so far about this question. */
  clarified?: Clarified[];
}
