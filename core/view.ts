import type { ChangePreview } from "./change.ts";
import type { KnowledgeEntry } from "./knowledge.ts";
import type { Result } from "./result.ts";
import type { Retrieval } from "./retrieval.ts";
import type { EndUser } from "./rights.ts";
import type { Schema } from "./schema.ts";

/** Who is asking. Everything that a run sees is scoped by this. */
export interface Caller {
  tenant: string;
  /** Absent for the tenant's own key, which sees everything. */
  user?: EndUser;
  /** Set by work that has seen data under these rights. It is refused once they have changed. */
  rightsKey?: string;
}

export interface Execution {
  /** The SQL to show beside the rows. */
  sql: string;
  result: Result;
  /** Present when the SQL is a write, which was only previewed. The result is then empty. */
  change?: ChangePreview;
}

/** A database as one caller may see it. Steps hold this and never a source, so they cannot skip the guard. */
export interface DatabaseView extends Retrieval {
  schema: Schema;
  /** True when `execute` previews a write rather than refuse it. */
  writable?: boolean;
  /** True when no stored value may enter a prompt. */
  privateValues?: boolean;

  /** Every entry of the knowledge base that the caller may see. */
  knowledge(): Promise<KnowledgeEntry[]>;

  /** Guards and runs a model's SQL. `isSqlFault` tells the errors that other SQL could avoid. */
  execute(sql: string): Promise<Execution>;
}
