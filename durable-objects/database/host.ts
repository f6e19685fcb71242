import type { Outcome } from "../../core/outcome.ts";
import type { Schema } from "../../core/schema.ts";
import type { Caller } from "../../core/view.ts";
import type { Env } from "../env.ts";
import type { ScopedView } from "./access/scoped-view.ts";
import type { Catalog } from "./catalog.ts";
import type { Documents } from "./documents.ts";
import type { Preferences } from "./preferences.ts";
import type { SourceLink } from "./source-link.ts";

/** What the database object lends to its parts. */
export interface DatabaseHost {
  /** The object's own. */
  id: string;
  env: Env;
  storage: DurableObjectStorage;
  link: SourceLink;
  catalog: Catalog;
  preferences: Preferences;
  documents: Documents;

  /** Does work for the tenant or one of its users, on the database as they may see it now. */
  for<T>(caller: Caller, work: (view: ScopedView) => T | Promise<T>): Promise<Outcome<T>>;

  /** As `for`, but refuses an end user. */
  forTenant<T>(caller: Caller, work: (view: ScopedView) => T | Promise<T>): Promise<Outcome<T>>;

  /** Takes the schema after a write, and redoes the profiles and indexes of the `stale` tables. */
  adopt(schema: Schema, stale: Set<string>): Promise<void>;

  /** Sets the alarm again, after a part's `dueTimes` have changed. */
  schedule(): Promise<void>;
}
