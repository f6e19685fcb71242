import { RpcTarget } from "cloudflare:workers";
import { LRUCache } from "lru-cache";
import { TabiyaError } from "../../../core/errors.ts";
import type { Outcome } from "../../../core/outcome.ts";
import type { ValueMatch } from "../../../core/retrieval.ts";
import type { EndUser, Policy } from "../../../core/rights.ts";
import type { Schema } from "../../../core/schema.ts";
import type { Caller } from "../../../core/view.ts";
import { policyFaults, type Rights, Role } from "../../../sql/policy.ts";
import { quoted } from "../../../sql/refusals.ts";
import { digestOf } from "../../digest.ts";
import type { CatalogIndex } from "../catalog-index.ts";
import type { GuardedReads } from "../guarded-reads.ts";
import type { DatabaseHost } from "../host.ts";
import type { ValueIndex } from "../value-index.ts";
import type { ScopedView } from "./scoped-view.ts";
import { UserReads } from "./user-reads.ts";
import { UserValues, type ValueColumns, valueColumns } from "./user-values.ts";

/** Users' views are kept until together they hold this many tables. */
const KEPT_TABLES = 20_000;
const TABLES_PER_VIEW = 10;

const MAX_FAULTS_TOLD = 10;

/** What sees the whole database. */
export interface Unscoped {
  reads: GuardedReads;
  values: ValueIndex;
  names: CatalogIndex;
}

type UserView = ScopedView & { rights: Rights };

interface KnownRole {
  role: Role;
  digest: string;
  columns: ValueColumns;
}

/** The database's policy, and each caller's view under it. */
export class Access extends RpcTarget {
  readonly #host: DatabaseHost;
  readonly #whole: Unscoped;
  /** What the roles and views that are kept were made from. */
  #basis: { policy?: Policy; schema?: Schema } = {};
  readonly #roles = new Map<string, KnownRole>();
  readonly #views = new LRUCache<string, UserView>({
    maxSize: KEPT_TABLES,
    sizeCalculation: ({ schema }) => TABLES_PER_VIEW + schema.tables.length,
  });

  constructor(host: DatabaseHost, whole: Unscoped) {
    super();
    this.#host = host;
    this.#whole = whole;
  }

  policy(caller: Caller): Promise<Outcome<Policy>> {
    return this.#host.forTenant(caller, () => this.#requirePolicy());
  }

  /** `undefined` removes it, which refuses every end user. */
  setPolicy(caller: Caller, policy: Policy | undefined): Promise<Outcome<void>> {
    return this.#host.forTenant(caller, () => {
      const faults = policy ? policyFaults(policy, this.#host.catalog.declared()) : [];
      if (faults.length > 0) {
        throw new TabiyaError("policy_invalid", faults.slice(0, MAX_FAULTS_TOLD).join(" "));
      }
      this.#host.documents.set("policy", policy);
    });
  }

  /** Where the schema has drifted from the policy, or differs from that of the database it is like. */
  faults(caller: Caller): Promise<Outcome<string[]>> {
    return this.#host.forTenant(caller, () =>
      policyFaults(this.#requirePolicy(), this.#host.catalog.declared()),
    );
  }

  /** For the database's summary, so that an upload which breaks a rule says so. */
  warnings(): string[] {
    const policy = this.#host.documents.get<Policy>("policy");
    const faults = policy ? policyFaults(policy, this.#host.catalog.declared()) : [];
    return faults
      .slice(0, MAX_FAULTS_TOLD)
      .map((fault) => `A rule of the policy does not fit, so it grants nothing. ${fault}`);
  }

  /** For a new token. Its claims are judged when it is used, by the policy of that moment. */
  checkRole(caller: Caller, role: string): Promise<Outcome<void>> {
    return this.#host.forTenant(caller, () => {
      const { roles = {} } = this.#host.documents.get<Policy>("policy") ?? {};
      if (!Object.hasOwn(roles, role)) {
        throw new TabiyaError(
          "invalid_request",
          `role: The database's policy has no role ${quoted(role)}. PUT a policy that has it first.`,
        );
      }
    });
  }

  viewFor({ user }: Caller): ScopedView {
    return user === undefined ? this.#tenantView() : this.#userView(user);
  }

  #tenantView(): ScopedView {
    const { reads, values, names } = this.#whole;
    const { catalog } = this.#host;
    return {
      rightsKey: "",
      get schema() {
        return catalog.schema();
      },
      read: (request) => reads.read(request),
      readAll: (sql) => reads.readAll(sql),
      findValues: (texts, limit) =>
        this.#findValues(texts, limit, (depth) => values.search(texts, depth)),
      searchValues: (texts, limit) => values.search(texts, limit),
      findColumns: (texts, limit) => names.findColumns(texts, limit),
      findTables: (question, limit) => names.findTables(question, limit),
      namesHidden: () => false,
    };
  }

  #userView(user: EndUser): UserView {
    const known = this.#role(user.role);
    const claims = Object.entries(user.claims).sort(([a], [b]) => (a < b ? -1 : 1));
    const rightsKey = digestOf([known.digest, claims]);
    const view = this.#views.get(rightsKey) ?? this.#newUserView(user, known, rightsKey);
    this.#views.set(rightsKey, view);
    return view;
  }

  #newUserView(user: EndUser, { role, columns }: KnownRole, rightsKey: string): UserView {
    const { names } = this.#whole;
    const rights = role.rightsFor(user.claims);
    const reads = new UserReads(this.#whole.reads, () => this.#userView(user).rights);
    // The same after a restart of this object, so that new values replace the old in the isolate's memory.
    const key = `own/${this.#host.link.current()?.id}/${rightsKey}`;
    const values = new UserValues(key, columns, this.#whole.values, {
      read: async (sql, maxRows) => (await reads.read({ sql, author: "caller", maxRows })).result,
      readAll: (sql) => reads.readAll(sql),
    });
    return {
      rights,
      rightsKey,
      schema: role.visible,
      read: (request) => reads.read(request),
      readAll: (sql) => reads.readAll(sql),
      findValues: (texts, limit) =>
        this.#findValues(texts, limit, (depth) => values.search(texts, depth)),
      searchValues: (texts, limit) => values.search(texts, limit),
      findColumns: (texts, limit) => names.findColumns(texts, limit, role.visible),
      findTables: (question, limit) => names.findTables(question, limit, role.visible),
      namesHidden: role.namesHidden,
    };
  }

  #role(name: string): KnownRole {
    const policy = this.#host.documents.get<Policy>("policy");
    const schema = this.#host.catalog.schema();
    if (policy !== this.#basis.policy || schema !== this.#basis.schema) {
      this.#basis = { policy, schema };
      this.#roles.clear();
      this.#views.clear();
    }
    const rules = policy && Object.hasOwn(policy.roles, name) ? policy.roles[name] : undefined;
    if (rules === undefined) {
      throw new TabiyaError(
        "forbidden",
        `The role ${quoted(name)} has no rights to this database.`,
      );
    }
    let known = this.#roles.get(name);
    if (known === undefined) {
      const role = new Role(rules.tables, schema);
      known = { role, digest: digestOf([name, rules]), columns: valueColumns(role, schema) };
      this.#roles.set(name, known);
    }
    return known;
  }

  /** Reranking sends values to the embedding model. */
  #findValues(
    texts: string[],
    limit: number,
    search: (depth: number) => Promise<ValueMatch[][]>,
  ): Promise<ValueMatch[][]> {
    const { privateValues } = this.#host.preferences.get();
    return privateValues ? search(limit) : this.#whole.values.reranked(texts, limit, search);
  }

  #requirePolicy(): Policy {
    const policy = this.#host.documents.get<Policy>("policy");
    if (policy === undefined) {
      throw new TabiyaError("not_found", "This database has no policy.");
    }
    return policy;
  }
}
