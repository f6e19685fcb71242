import type { Link } from "../../durable-objects/slack/links.ts";
import type { AppContext } from "../router.ts";

/** For what Slack does to a link, which passes no route of the API and so would leave no entry. */
export async function recordInstallation(
  c: AppContext,
  { tenant, team, rules }: Link,
  action: "installSlack" | "uninstallSlack",
): Promise<void> {
  await c.env.LEDGERS.getByName(tenant).record(tenant, {
    requestId: c.var.requestId,
    actor: { kind: "key", keyId: `slack:${team}` },
    action,
    database: rules.database,
    answer: null,
    outcome: "ok",
    detail: { path: c.req.path },
  });
}
