import { z } from "zod";
import type { Result } from "../../../core/result.ts";
import { querySchema, resultSchema } from "../../schemas/answers.ts";
import { maxRowsArgument } from "../bounds.ts";
import { databaseArgument, READ_ONLY, tool } from "../tool.ts";

export const query = tool({
  name: "query",
  title: "Run a SQL query",
  description:
    "Runs one SELECT as written and returns its rows. Anything that writes is refused. Get the " +
    "dialect and names from describe_database first. Long results are cut, so count, total and " +
    "filter in SQL. Rows are arrays in the order of `columns`; very large integers are strings.",
  annotations: READ_ONLY,
  input: z.strictObject({
    sql: querySchema.shape.sql,
    maxRows: maxRowsArgument,
    database: databaseArgument,
  }),
  output: resultSchema.pick({ columns: true, rows: true }),

  async run({ database, ...request }, api, trim) {
    const result = await api.post<Result>(`${await api.databasePath(database)}/query`, request);
    return trim.result(result, request.maxRows);
  },
});
