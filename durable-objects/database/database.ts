import { DurableObject } from "cloudflare:workers";
import type { DatabaseSettings, DatabaseSummary, Description } from "../../core/database.ts";
import { TabiyaError } from "../../core/errors.ts";
import { type Outcome, settle } from "../../core/outcome.ts";
import type { ColumnMatch, Embedder, ValueMatch } from "../../core/retrieval.ts";
import { qualifiedName, type Schema } from "../../core/schema.ts";
import type { Caller, Execution } from "../../core/view.ts";
import { createEmbedder } from "../../models/embeddings.ts";
import { checkDescriptions, replaceTableDescriptions } from "../../preprocess/descriptions.ts";
import { staleTables } from "../../preprocess/stale-tables.ts";
import type { RunAddress } from "../conversation/answer-id.ts";
import { type Env, objectById } from "../env.ts";
import { Access } from "./access/access.ts";
import type { ScopedView } from "./access/scoped-view.ts";
import { Catalog } from "./catalog.ts";
import { CatalogIndex } from "./catalog-index.ts";
import { Dependents } from "./dependents.ts";
import { Documents } from "./documents.ts";
import { Examples } from "./examples/examples.ts";
import { Inbox } from "./examples/inbox.ts";
import { type ExportFormat, exportText } from "./export.ts";
import { GuardedReads, type QueryRequest } from "./guarded-reads.ts";
import type { DatabaseHost } from "./host.ts";
import { type Claim, claimRun, dropClaims } from "./idempotency.ts";
import { Inquiries } from "./inquiries.ts";
import type { JobHost } from "./job.ts";
import { Knowledge } from "./knowledge/knowledge.ts";
import { Outbox } from "./outbox.ts";
import { Preferences } from "./preferences.ts";
import { Preprocessing } from "./preprocessing.ts";
import { Profiling } from "./profiling.ts";
import { Roster, type RosterPage, type RosterQuery } from "./roster.ts";
import { Sharing } from "./sharing.ts";
import { SourceLink } from "./source-link.ts";
import { type Download, Spool } from "./spool.ts";
import { SqlCache } from "./sql-cache.ts";
import { hostedFileId, type StoredSource, sourceKind } from "./stored-source.ts";
import { ValueIndex } from "./value-index.ts";
import { Writes } from "./writes/writes.ts";

/** A small database is preprocessed within this time, and so is ready in the reply that creates it. */
const PREPROCESSING_WAIT_MS = 2_000;

const ERASE_AGAIN_MS = 1_000;

export interface Attachment {
  name: string;
  source: StoredSource;
  schema: Schema;
  warnings: string[];
  /** How often a live source's schema is read again. 0 is never. */
  refreshMs: number;
  /** Stored with the source, so that it never answers without them. */
  settings?: Partial<Pick<DatabaseSettings, "timezone" | "privateValues">>;
}

export interface TableOutline {
  name: string;
  columns: string[];
}

/** One tenant's database, whatever its source. It checks the caller, delegates, and keeps the alarm. */
export class Database extends DurableObject<Env> {
  readonly #kv = this.ctx.storage.kv;
  readonly #roster = new Roster(this.ctx.storage);
  readonly #cache = new SqlCache(this.ctx.storage);
  readonly #preferences = new Preferences(this.#kv);
  readonly #documents = new Documents(this.#kv, this.#preferences);
  readonly #dependents = new Dependents(this.#kv, this.env, this.#roster);
  readonly #spool = new Spool(this.ctx.storage);
  readonly #link = new SourceLink(this.#kv, this.env);
  readonly #catalog = new Catalog(this.#kv);
  readonly #reads = new GuardedReads(this.#link, this.#catalog, async () => {
    this.#follow(await this.#link.readSchema());
    await this.#schedule();
  });
  readonly #jobHost: JobHost = {
    id: this.ctx.id.toString(),
    storage: this.ctx.storage,
    schema: () => this.#catalog.schema(),
    read: async (sql, maxRows) =>
      (await this.#reads.read({ sql, author: "caller", maxRows })).result,
    readAll: (sql) => this.#reads.readAll(sql),
    embedder: () => {
      this.#embedder ??= createEmbedder(this.env);
      return this.#embedder;
    },
  };
  readonly #values = new ValueIndex(this.#jobHost, this.env.INDEXES);
  readonly #names = new CatalogIndex(this.#jobHost, this.env.VECTORS);
  readonly #preprocessing = new Preprocessing({
    profiles: new Profiling(this.#jobHost, this.#catalog),
    values: this.#values,
    catalog: this.#names,
  });
  readonly #host: DatabaseHost = {
    id: this.ctx.id.toString(),
    env: this.env,
    storage: this.ctx.storage,
    link: this.#link,
    catalog: this.#catalog,
    preferences: this.#preferences,
    documents: this.#documents,
    for: (caller, work) => this.#for(caller, work),
    forTenant: (caller, work) => this.#forTenant(caller, work),
    adopt: (schema, stale) => {
      this.#adopt(schema, stale);
      return this.#schedule();
    },
    schedule: () => this.#schedule(),
  };
  readonly #sharing = new Sharing(this.#host);
  readonly #access = new Access(this.#host, {
    reads: this.#reads,
    values: this.#values,
    names: this.#names,
  });
  readonly #writes = new Writes(this.#host);
  readonly #knowledge = new Knowledge(this.#host);
  readonly #examples = new Examples(this.#host);
  readonly #inbox = new Inbox(this.#host, this.#cache, this.#examples);
  readonly #outbox = new Outbox(this.#host);
  readonly #inquiries = new Inquiries(this.#host, {
    cache: this.#cache,
    roster: this.#roster,
    outbox: this.#outbox,
    examples: this.#examples,
    knowledge: this.#knowledge,
    writes: this.#writes,
  });
  #embedder: Embedder | undefined;
  /** The parts still remember what was erased, so this instance must not take a new source. */
  #erased = false;

  // A call through one of these, such as `stub.knowledge.list(caller)`, is still one round trip.

  get access(): Access {
    return this.#access;
  }

  get examples(): Examples {
    return this.#examples;
  }

  get inbox(): Inbox {
    return this.#inbox;
  }

  get inquiries(): Inquiries {
    return this.#inquiries;
  }

  get knowledge(): Knowledge {
    return this.#knowledge;
  }

  get outbox(): Outbox {
    return this.#outbox;
  }

  get sharing(): Sharing {
    return this.#sharing;
  }

  get writes(): Writes {
    return this.#writes;
  }

  /** Makes a source, already read, this database's. The earlier one answers until this moment. */
  attach(caller: Caller, attachment: Attachment): Promise<Outcome<DatabaseSummary>> {
    return settle(async () => {
      const { schema, settings = {}, ...link } = attachment;
      const file = hostedFileId(link.source);
      if (file !== undefined) {
        await objectById(this.env.HOSTED_FILES, file).keep();
      }
      if (this.#erased || this.#kv.get("deleting")) {
        throw new TabiyaError("conflict", "The database is being deleted. Try again in a moment.");
      }

      this.#retireFile();
      this.#link.replace({ ...link, tenant: caller.tenant });
      this.#preferences.change(settings);
      this.#adopt(schema, allTables(schema));
      const notices = await this.#keepWritable();
      const summary = await this.#summaryOncePrepared(caller);
      return { ...summary, warnings: [...summary.warnings, ...notices] };
    });
  }

  /** Fails unless the database exists for this caller. Returns their `rightsKey`. */
  admit(caller: Caller): Promise<Outcome<string>> {
    return this.#for(caller, (view) => view.rightsKey);
  }

  /** `leader` is the id of the database object that `like` names. */
  configure(
    caller: Caller,
    changes: Partial<DatabaseSettings>,
    leader?: string,
  ): Promise<Outcome<DatabaseSummary>> {
    return this.#forTenant(caller, async () => {
      if (leader === this.ctx.id.toString()) {
        throw new TabiyaError("invalid_request", "like: A database cannot be like itself.");
      }
      if (changes.writes === "approve") {
        await this.#writes.enable();
      }
      if (changes.like !== undefined) {
        await this.#sharing.follow(caller, leader);
      }
      this.#preferences.change(changes);
      this.#cache.clear();
      return this.#summary(caller);
    });
  }

  summary(caller: Caller): Promise<Outcome<DatabaseSummary>> {
    return this.#forTenant(caller, () => this.#summary(caller));
  }

  /** Reads a live source's schema again, and profiles every table again. */
  refresh(caller: Caller): Promise<Outcome<DatabaseSummary>> {
    return this.#forTenant(caller, async () => {
      const schema = (await this.#link.readSchema()) ?? this.#catalog.declared();
      this.#link.ownedBy(caller);
      this.#adopt(schema, allTables(schema));
      return this.#summaryOncePrepared(caller);
    });
  }

  visibleSchema(caller: Caller): Promise<Outcome<Schema>> {
    return this.#for(caller, (view) => view.schema);
  }

  query(caller: Caller, request: QueryRequest): Promise<Outcome<Execution>> {
    return this.#for(caller, (view) => view.read(request));
  }

  /** Runs a model's SQL. Where writes are on, a write is previewed rather than refused. */
  execute(caller: Caller, sql: string, maxRows: number): Promise<Outcome<Execution>> {
    return this.#for(caller, async (view) => {
      try {
        return await view.read({ sql, author: "model", maxRows });
      } catch (error) {
        const isWrite = error instanceof TabiyaError && error.code === "sql_not_read_only";
        if (isWrite && this.#preferences.get().writes === "approve") {
          return this.#writes.preview(view, sql);
        }
        throw error;
      }
    });
  }

  exportQuery(caller: Caller, sql: string, format: ExportFormat): Promise<Outcome<Download>> {
    return this.#for(caller, async (view) => {
      const filling = this.#spool.fill(exportText(view.readAll(sql), format));
      const [download] = await Promise.all([filling, this.#schedule()]);
      return download;
    });
  }

  findValues(caller: Caller, texts: string[], limit: number): Promise<Outcome<ValueMatch[][]>> {
    return this.#for(caller, (view) => view.findValues(texts, limit));
  }

  findColumns(caller: Caller, texts: string[], limit: number): Promise<Outcome<ColumnMatch[][]>> {
    return this.#for(caller, (view) => view.findColumns(texts, limit));
  }

  findTables(caller: Caller, question: string, limit: number): Promise<Outcome<TableOutline[]>> {
    return this.#for(caller, async (view) => {
      const names = await view.findTables(question, limit);
      const tables = new Map(view.schema.tables.map((t) => [qualifiedName(t), t]));
      return names.map((name) => ({
        name,
        columns: tables.get(name)?.columns.map((column) => column.name) ?? [],
      }));
    });
  }

  /** The id of the object that holds a hosted database's file. */
  hostedFile(caller: Caller): Promise<Outcome<string>> {
    return this.#forTenant(caller, () => {
      const { name, source } = this.#link.ownedBy(caller);
      const id = hostedFileId(source);
      if (id === undefined) {
        throw new TabiyaError("conflict", `"${name}" is a live database, so Tabiya holds no file.`);
      }
      return id;
    });
  }

  descriptions(caller: Caller): Promise<Outcome<Description[]>> {
    return this.#forTenant(caller, () => this.#catalog.descriptions());
  }

  /** Replaces all descriptions, or those of one table. */
  describe(
    caller: Caller,
    descriptions: Description[],
    table?: string,
  ): Promise<Outcome<DatabaseSummary>> {
    return this.#forTenant(caller, async () => {
      const unused = checkDescriptions(this.#catalog.declared(), descriptions);
      this.#catalog.setDescriptions(
        table === undefined
          ? descriptions
          : replaceTableDescriptions(this.#catalog.descriptions(), table, descriptions),
      );
      this.#names.begin(new Set());
      this.#cache.clear();

      const summary = await this.#summaryOncePrepared(caller);
      return { ...summary, warnings: [...summary.warnings, ...unused] };
    });
  }

  claim(caller: Caller, claim: Claim): Promise<Outcome<RunAddress>> {
    return this.#for(caller, () => claimRun(this.ctx.storage.sql, caller, claim));
  }

  /** An end user sees their own conversations, and the tenant anyone's. */
  conversations(caller: Caller, query: RosterQuery): Promise<Outcome<RosterPage>> {
    const subject = caller.user?.subject ?? query.subject;
    return this.#for(caller, () => this.#roster.page({ ...query, subject }));
  }

  /** The conversation itself has said that it is the caller's. */
  deleteConversation(caller: Caller, id: string): Promise<Outcome<void>> {
    return this.#for(caller, () => {
      dropClaims(this.ctx.storage.sql, id);
      return this.#dependents.destroyConversation(id);
    });
  }

  /** Stops answering at once, then removes everything. The alarm finishes what a crash leaves. */
  async destroy(): Promise<void> {
    this.#retireFile();
    this.#link.remove();
    this.#kv.put("deleting", true);
    await this.#erase();
  }

  override async alarm(): Promise<void> {
    if (this.#kv.get("deleting")) {
      return this.#erase();
    }
    this.#spool.removeExpired();
    await this.#dependents.destroyRetiredFiles(Date.now());
    this.#follow(await this.#link.readSchemaIfDue());
    await this.#writes.resume();
    await this.#outbox.deliverDue();
    await this.#preprocessing.advance();
    await this.#schedule();
  }

  #for<T>(caller: Caller, work: (view: ScopedView) => T | Promise<T>): Promise<Outcome<T>> {
    return settle(async () => {
      this.#link.ownedBy(caller);
      await this.#sharing.catchUp(caller);
      const view = this.#access.viewFor(caller);
      if ((caller.rightsKey ?? view.rightsKey) !== view.rightsKey) {
        throw new TabiyaError("forbidden", "Your rights have changed since you asked. Ask again.");
      }
      return work(view);
    });
  }

  #forTenant<T>(caller: Caller, work: (view: ScopedView) => T | Promise<T>): Promise<Outcome<T>> {
    return this.#for(caller, (view) => {
      if (caller.user !== undefined) {
        throw new TabiyaError("forbidden", "This takes an API key, not an end user's token.");
      }
      return work(view);
    });
  }

  #summary(caller: Caller): DatabaseSummary {
    const { name, source, warnings, refreshedAt, refreshError } = this.#link.ownedBy(caller);
    const jobs = this.#preprocessing.summary();
    return {
      name,
      source: sourceKind(source),
      ...this.#preferences.get(),
      ...jobs,
      warnings: [
        ...warnings,
        ...(refreshError ? [refreshError] : []),
        ...jobs.warnings,
        ...this.#examples.warnings(),
        ...this.#access.warnings(),
      ],
      refreshedAt: new Date(refreshedAt).toISOString(),
      ...this.#catalog.schema(),
    };
  }

  async #summaryOncePrepared(caller: Caller): Promise<DatabaseSummary> {
    await this.#schedule();
    await this.#preprocessing.advanceFor(PREPROCESSING_WAIT_MS);
    return this.#summary(caller);
  }

  /** A new source that cannot take writes is still good for reading. Returns what to warn of. */
  async #keepWritable(): Promise<string[]> {
    const isOn = this.#preferences.get().writes === "approve";
    const enabled = isOn ? await settle(() => this.#writes.enable()) : undefined;
    if (enabled?.ok !== false) {
      return [];
    }
    this.#preferences.change({ writes: "off" });
    return [`Writes are now off. ${enabled.failure.message}`];
  }

  #adopt(schema: Schema, stale: Set<string>): void {
    const changed =
      stale.size > 0 || schema.tables.length !== this.#catalog.declared().tables.length;
    this.#catalog.setSchema(schema, stale);
    if (changed) {
      this.#cache.clear();
    }
    if (changed || this.#preprocessing.summary().status === "failed") {
      this.#preprocessing.begin(stale);
    } else {
      // Builds again any shard that KV has lost.
      this.#values.begin(stale);
    }
  }

  /** Takes a live source's schema as just read, and redoes only what its changes outdate. */
  #follow(schema: Schema | undefined): void {
    if (schema !== undefined) {
      this.#adopt(schema, staleTables(this.#catalog.declared(), schema));
    }
  }

  #retireFile(): void {
    const source = this.#link.current()?.source;
    const id = source && hostedFileId(source);
    if (id !== undefined) {
      this.#dependents.retireFile(id);
    }
  }

  /** An object has one alarm, so it is set for whatever is due first. */
  async #schedule(): Promise<void> {
    const due = Math.min(
      this.#preprocessing.isBusy ? Date.now() : Infinity,
      this.#link.current()?.refreshDue ?? Infinity,
      ...this.#dependents.dueTimes(),
      ...this.#spool.dueTimes(),
      ...this.#writes.dueTimes(),
      ...this.#outbox.dueTimes(),
    );
    if (due < Infinity) {
      await this.ctx.storage.setAlarm(due);
    }
  }

  async #erase(): Promise<void> {
    await this.ctx.storage.setAlarm(Date.now() + ERASE_AGAIN_MS);
    await this.#preprocessing.erase();
    await this.#dependents.destroyRetiredFiles(Infinity);
    const done = await this.#dependents.destroySomeConversations();
    if (done && this.#kv.get("deleting")) {
      this.#erased = true;
      await this.ctx.storage.deleteAll();
    }
  }
}

function allTables(schema: Schema): Set<string> {
  return new Set(schema.tables.map(qualifiedName));
}
