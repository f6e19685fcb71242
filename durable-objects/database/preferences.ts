import type { DatabaseSettings } from "../../core/database.ts";

const DEFAULTS: DatabaseSettings = {
  writes: "off",
  timezone: "UTC",
  privateValues: false,
  like: null,
};

/** The settings that a tenant has chosen for a database. They outlive a new upload. */
export class Preferences {
  readonly #kv: SyncKvStorage;

  constructor(kv: SyncKvStorage) {
    this.#kv = kv;
  }

  get(): DatabaseSettings {
    return { ...DEFAULTS, ...this.#kv.get<Partial<DatabaseSettings>>("preferences") };
  }

  change(changes: Partial<DatabaseSettings>): void {
    this.#kv.put("preferences", { ...this.get(), ...changes });
  }
}
