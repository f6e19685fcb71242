import type { Result } from "../../../core/result.ts";
import type { Retrieval } from "../../../core/retrieval.ts";
import type { Schema } from "../../../core/schema.ts";
import type { Execution } from "../../../core/view.ts";
import type { Rights } from "../../../sql/policy.ts";
import type { QueryRequest } from "../guarded-reads.ts";

/** A database as one caller may see it. Nothing that it returns or throws is outside their rights. */
export interface ScopedView extends Retrieval {
  /** Absent for the tenant, who sees everything. */
  rights?: Rights;
  /** Equal for callers with the same role's rules and the same claims, and empty for the tenant. */
  rightsKey: string;
  /** With descriptions and whatever profiles they may see. The same object until any of that changes. */
  schema: Schema;

  /** `findValues` by spelling alone, with no call to the embedding model. */
  searchValues: Retrieval["findValues"];

  read(request: QueryRequest): Promise<Execution>;

  readAll(sql: string): AsyncIterable<Result>;

  /** True when the tenant's own text names a table or column that is hidden from this caller. */
  namesHidden(text: string): boolean;
}
