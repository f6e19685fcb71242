import { expect, it, vi } from "vitest";
import { Sharing } from "../../durable-objects/database/sharing.ts";

vi.mock("cloudflare:workers", () => ({ RpcTarget: class {} }));

/** A follower whose leader reads its policy at once, and whose replies arrive when the test says. */
function following(leader) {
  const follower = { policy: "first", replies: [] };
  const changedSince = (_, known) => {
    const value = known.policy === leader.policy ? {} : { policy: leader.policy };
    return new Promise((resolve) => follower.replies.push(() => resolve({ ok: true, value })));
  };
  const sharing = new Sharing({
    env: { DATABASES: { idFromString: String, get: () => ({ sharing: { changedSince } }) } },
    storage: { kv: new Map([["leader", "id"]]) },
    documents: {
      versions: () => ({ policy: follower.policy }),
      adopt: (editions) => Object.assign(follower, editions),
    },
  });
  follower.policyForCall = () => sharing.catchUp({ tenant: "t" }).then(() => follower.policy);
  return follower;
}

it("keeps a tightened policy when the leader's replies cross", async () => {
  const leader = { policy: "loose" };
  const follower = following(leader);
  const early = follower.policyForCall();
  leader.policy = "tight";
  const later = follower.policyForCall();
  follower.replies.pop()();
  expect(await later).toBe("tight");

  const last = follower.policyForCall();
  while (follower.replies.length > 0) {
    follower.replies.shift()();
    await new Promise(setImmediate);
  }
  expect(await Promise.all([early, last])).toEqual(["tight", "tight"]);
});
