import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { workerBundle } from "../../cli/runtime/bundle.ts";
import { startService } from "../support/service.ts";
import { steps } from "./steps.ts";

/** The Worker, but with no time at all to approve a change. */
async function impatientBundle() {
  const { modulesRoot, modules } = await workerBundle();
  const [main, ...others] = modules;
  const contents = readFileSync(main.path, "utf8").replace(
    /(APPROVAL_LIFETIME_MS =)[^;]+/,
    "$1 -1",
  );
  return { modulesRoot, modules: [{ ...main, contents }, ...others] };
}

it("refuses an approval that comes too late, and shows the answer as expired", async () => {
  const service = await startService({ bundle: await impatientBundle() });
  onTestFinished(service.stop);
  await service.tenant.upload("db", "t.csv", "name,n\nAda,1\n");
  await service.tenant.patch("/v1/databases/db", { writes: "approve" });
  const { propose, approve, rows } = steps({ ...service, db: "db" });

  const answer = await propose("DELETE FROM t");
  expect(answer).toMatchObject({ code: "approval_expired", change: { state: "expired" } });
  expect(await approve(answer)).toMatchObject({ status: 410, body: { code: "approval_expired" } });
  expect(await rows("SELECT n FROM t")).toEqual([[1]]);
});
