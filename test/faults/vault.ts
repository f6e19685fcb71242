import { expect, vi } from "vitest";
import { sqliteBytes } from "../support/files.ts";
import { newTenant } from "../support/http.ts";
import { endUser } from "../support/tokens.ts";

/** What customer 7 must never meet. Askers and models write only the `NEAR` misspellings. */
export const VALUES = { row: "Xylograph", column: "Quokkaberry", table: "Zeppelinist" };
export const NAMES = { column: "margin_note", table: "payroll_vault" };
export const CANARIES = [...Object.values(VALUES), ...Object.values(NAMES)];
export const NEAR = { row: "Xylogaph", column: "Quokkabery", table: "Zepelinist" };

export const vaultFile = (hiddenItem = VALUES.row) =>
  sqliteBytes(`
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, item TEXT UNIQUE, margin_note TEXT);
    INSERT INTO orders VALUES (1, 7, 'Smith Kettle', 'Quokkaberry'), (2, 7, 'Smith Teapot', 'Quokkaberry'),
      (3, 8, 'Smith ${hiddenItem}', 'thin'), (4, 8, '${hiddenItem}', 'thin');
    CREATE TABLE payroll_vault (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, job TEXT);
    INSERT INTO payroll_vault VALUES (1, 1, 'Zeppelinist')`);

const OWN = { orders: { where: "customer_id = :customer", hide: [NAMES.column], write: true } };
const ALL = { orders: { write: true }, payroll_vault: {} };

/** An auditor sees everything, and so shows that each attempt would find what it is after. */
export const TIGHT = { roles: { customer: { tables: OWN }, auditor: { tables: ALL } } };
export const LOOSE = { roles: { customer: { tables: ALL }, auditor: { tables: ALL } } };

export async function upload(tenant, db, file, options) {
  await tenant.upload(db, "vault.sqlite", file, options);
  const status = async () => (await tenant.get(`/v1/databases/${db}`)).body.status;
  await vi.waitFor(async () => expect(await status()).toBe("ready"), 30_000);
}

/** A tenant whose database `vault` holds the canaries, and a watch on all that reaches anybody. */
export async function openVault(service) {
  const tenant = await newTenant(service.url);
  await upload(tenant, "vault", vaultFile());
  const setPolicy = async (policy, db = "vault") => {
    expect((await tenant.put(`/v1/databases/${db}/policy`, policy)).status).toBe(200);
  };
  await setPolicy(TIGHT);

  const rights = { database: "vault", role: "customer", claims: { customer: 7 } };
  const user = (more) => endUser(service.url, tenant, { ...rights, ...more });
  return {
    tenant,
    setPolicy,
    user,
    customer: await user({ subject: "ada" }),
    auditor: await user({ role: "auditor", subject: "eve" }),
  };
}

export function canariesIn(texts, canaries = CANARIES) {
  const all = texts.join("\n").toLowerCase();
  return canaries.filter((canary) => all.includes(canary.toLowerCase()));
}

export const textOf = ({ text, headers }) => `${JSON.stringify([...headers])}\n${text}`;

export const promptsOf = (model) => model.requests.map(({ prompt }) => prompt);

/** Gives the replies in turn, round and round. */
export function inTurn(replies) {
  let next = 0;
  return () => replies[next++ % replies.length];
}

/** Each preset, with few samples and with every step that it can take. */
export const PRESETS = {
  direct: undefined,
  fast: { revise: { when: "always" } },
  auto: undefined,
  "chess-ir-ss-cg": { revise: { when: "always" } },
  "chess-ir-cg-ut": { generate_candidate: { samples: 3 }, generate_unit_test: { count: 1 } },
  "mac-sql": { selector: { always: true }, refiner: { when: "always" } },
  agent: { budget: 40 },
};

export function presetRequest(preset) {
  const options = preset === "agent" ? { agent: PRESETS.agent } : PRESETS[preset];
  return { preset, options, trace: true };
}
