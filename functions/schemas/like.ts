import { databaseName } from "./databases.ts";

/** The `like` of a request that creates or replaces a database. */
export const likeParameter = databaseName
  .optional()
  .describe("A database whose policy, knowledge and verified queries this one is to use.");
