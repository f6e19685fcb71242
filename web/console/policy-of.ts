import { type DatabaseClient, hasCode, type Policy } from "../../client/index.ts";

/** A database with no policy has, to the same effect, one with no roles. */
export async function policyOf(database: DatabaseClient, signal: AbortSignal): Promise<Policy> {
  try {
    return await database.policy({ signal });
  } catch (error) {
    if (hasCode(error, "not_found")) {
      return { roles: {} };
    }
    throw error;
  }
}
