/**
 * An object's key-value store, which `storage.kv` then no longer gives. workerd never collects the two
 * while they refer to each other, which adds up for objects that are made by the thousand.
 */
export function takeKv(storage: DurableObjectStorage): SyncKvStorage {
  const { kv } = storage;
  Reflect.deleteProperty(storage, "kv");
  return kv;
}
