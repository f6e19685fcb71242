import { randomUUID } from "node:crypto";
import { DEFAULT_RESULT_LIMITS } from "../../core/result.ts";
import { GuardedWrites } from "../../durable-objects/database/writes/guarded-writes.ts";
import { guard } from "../../sql/guard.ts";
import { Role } from "../../sql/policy.ts";
import { CUSTOMER } from "./shop.ts";

/** The guard and a real source, with no Worker around them. Call `open` before the rest. */
export function writeBench() {
  let source;
  let schema;
  const writes = new GuardedWrites({
    link: { source: () => source, current: () => ({ id: "a source" }), readSchema() {} },
    catalog: { declared: () => schema },
    adopt(next) {
      schema = next;
    },
  });

  const preview = async (sql, rights) => {
    const change = await writes.preview({ rights }, sql);
    return { id: randomUUID(), sql, change, rights };
  };
  const approve = (proposal) => writes.apply({ rights: proposal.rights }, proposal);

  return {
    async open(opened) {
      source = opened;
      await source.writer.enable();
      schema = await source.describe();
    },
    preview,
    approve,
    refresh: () => writes.follow(),
    isApplied: ({ id }) => source.writer.isApplied(id),
    customer: (customer) => new Role(CUSTOMER, schema).rightsFor({ customer }),
    async apply(sql, rights) {
      const proposal = await preview(sql, rights);
      await approve(proposal);
      if (proposal.change.kind === "schema") {
        await writes.follow();
      }
      return proposal.change;
    },
    rows: async (sql) => (await source.read(guard(sql, schema).query, DEFAULT_RESULT_LIMITS)).rows,
  };
}

/** The code that a promise fails with. */
export const codeOf = (promise) =>
  promise.then(
    () => "no failure",
    (error) => error.code ?? error,
  );
