import { expect } from "vitest";
import { sqlBlock } from "../support/scripted-model.ts";

/** What a person does with a database that takes writes. `context` gives `model`, `tenant` and `db` once they exist. */
export function steps(context) {
  const propose = async (sql, who = context.tenant, more = {}) => {
    context.model.say(sqlBlock(sql));
    const options = { preset: "direct", cache: false, ...more };
    return (await who.ask(context.db, "Make the change", options)).body;
  };
  const approve = (answer, who = context.tenant) => who.post(`/v1/answers/${answer.id}/approve`);
  const previewed = async (sql, who) => {
    const answer = await propose(sql, who);
    expect(answer.status, answer.message ?? answer.detail).toBe("needs_approval");
    return answer;
  };

  return {
    propose,
    previewed,
    approve,
    undo: (answer, who = context.tenant) => who.post(`/v1/answers/${answer.id}/undo`),
    async apply(sql, who) {
      const { body } = await approve(await previewed(sql, who), who);
      expect(body.change?.state, body.detail).toBe("applied");
      return body;
    },
    async rows(sql) {
      const { body } = await context.tenant.query(context.db, sql, { maxRows: 10_000 });
      expect(body.detail).toBeUndefined();
      return body.rows;
    },
  };
}
