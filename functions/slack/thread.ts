import type { Principal } from "../../durable-objects/slack/tabiya-api.ts";
import { Thread } from "../../durable-objects/slack/thread.ts";
import { app } from "../app.ts";
import { limitsOf } from "../control/limits.ts";
import { type Vouched, vouchFor } from "./vouch.ts";

/** A thread whose requests go through the app, in process. */
export class SlackThread extends Thread {
  protected async serve(request: Request, { tenant, grant, actor }: Principal): Promise<Response> {
    const limits = await limitsOf(this.env, tenant);
    // The hash is only for signing tokens, which no thread asks for.
    const account = { tenant, limits, key: { id: actor, hash: "" }, allowsOrigin: false };
    const identity: Vouched = grant.user
      ? { kind: "user", user: grant.user, ...account }
      : { kind: "tenant", person: actor, ...account };

    return app.fetch(vouchFor(request, identity), this.env, {
      waitUntil: (work) => this.ctx.waitUntil(work),
      passThroughOnException() {},
      props: {},
    });
  }
}
