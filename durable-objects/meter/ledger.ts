import { DurableObject } from "cloudflare:workers";
import type { Env } from "../env.ts";
import type { AuditEvent } from "./audit-event.ts";
import { AuditLog, type AuditPage, type AuditQuery } from "./audit-log.ts";
import { DAY_MS } from "./days.ts";
import { readLimits } from "./read-limits.ts";
import { type Charge, type DayTotals, type DayUsage, UsageBook } from "./usage-book.ts";

/** The stored format: this record, and the tables of `UsageBook` and `AuditLog`. */
interface Owner {
  format: 1;
  tenant: string;
}

interface Books {
  usage: UsageBook;
  audit: AuditLog;
}

/**
 * A tenant's usage and audit log. It is an object apart from the meter, since an object's replies
 * all wait for any write that it has in flight.
 */
export class Ledger extends DurableObject<Env> {
  #books: Books | undefined;

  record(tenant: string, event: AuditEvent): void {
    this.#open(tenant).audit.add(event, Date.now());
  }

  /** Safe to repeat. */
  charge(tenant: string, charge: Charge, event: AuditEvent): DayTotals {
    const { usage, audit } = this.#open(tenant);
    return this.ctx.storage.transactionSync(() => {
      audit.add(event, Date.now());
      return usage.charge(charge, Date.now());
    });
  }

  spentToday(tenant: string): DayTotals {
    return this.#open(tenant).usage.totals(Date.now());
  }

  usage(tenant: string, from: string, to: string): DayUsage[] {
    return this.#open(tenant).usage.between(from, to);
  }

  audit(tenant: string, query: AuditQuery, auditDays: number): AuditPage {
    const { audit } = this.#open(tenant);
    audit.prune(auditDays, Date.now());
    return audit.page(query);
  }

  async destroy(): Promise<void> {
    this.#books = undefined;
    await this.ctx.storage.deleteAll();
  }

  /** Daily. It also removes what a late report stored after the tenant was deleted. */
  override async alarm(): Promise<void> {
    const tenant = this.ctx.storage.kv.get<Owner>("owner")?.tenant;
    if (tenant === undefined) {
      return;
    }
    await this.ctx.storage.setAlarm(Date.now() + DAY_MS);
    const limits = await readLimits(this.env, tenant);
    if (limits === undefined) {
      return this.destroy();
    }
    const { usage, audit } = this.#open(tenant);
    usage.prune(Date.now());
    audit.prune(limits.tenant.auditDays, Date.now());
  }

  #open(tenant: string): Books {
    const { storage } = this.ctx;
    if (this.#books === undefined && storage.kv.get("owner") === undefined) {
      storage.kv.put<Owner>("owner", { format: 1, tenant });
      void storage.setAlarm(Date.now() + DAY_MS);
    }
    this.#books ??= { usage: new UsageBook(storage.sql), audit: new AuditLog(storage.sql) };
    return this.#books;
  }
}
