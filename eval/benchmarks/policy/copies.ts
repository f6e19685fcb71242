import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Api, databasePath, jsonPayload } from "../../../cli/api.ts";
import { type Outcome, settle } from "../../../core/outcome.ts";
import { MAX_ROWS, type Result } from "../../../core/result.ts";
import { guard } from "../../../sql/guard.ts";
import { parseQuery } from "../../../sql/parse.ts";
import { printQuery } from "../../../sql/print.ts";
import { openDataSet } from "../../data/data-set.ts";
import { seededRandom } from "../values/data.ts";
import { CLAIMS, permittedCopy } from "./permitted-copy.ts";
import type { Service } from "./service.ts";

type Run = (sql: string) => Promise<Outcome<Result>>;

interface Sides {
  underPolicy: Run;
  onCopy: Run;
}

/** Runs each gold query as an end user, and as the tenant on a copy of what that user may see. */
export async function compareWithCopies(service: Service, folder: string): Promise<void> {
  const { tasks } = await openDataSet(folder);
  const random = seededRandom(1);
  const counts: Record<string, Record<string, number>> = {};
  const count = (row: string, column: string): void => {
    counts[row] = { ...counts[row], [column]: (counts[row]?.[column] ?? 0) + 1 };
  };

  for (const file of new Set(tasks.map((task) => task.file))) {
    const schema = await service.upload("whole", "whole.sqlite", readFileSync(file));
    // Spider writes strings in double quotes, which only a model's SQL may.
    const queries = tasks
      .filter((task) => task.file === file)
      .map(({ gold }) => guard(gold, schema, { author: "model" }).shown);
    const onWhole = runner(service.tenant, "whole");

    for (const hides of [false, true]) {
      const scratch = join(service.scratch, "copy.sqlite");
      const { rules, bytes } = permittedCopy(file, schema.tables, { scratch, hides, random });
      await service.upload("copy", "copy.sqlite", bytes);
      await service.setRules("whole", rules);
      const underPolicy = runner(await service.endUser("whole", CLAIMS), "whole");
      const onCopy = runner(service.tenant, "copy");
      const column = hides ? "rows and columns" : "rows";

      for (const sql of queries) {
        const actual = await underPolicy(sql);
        count(await verdictOn(sql, actual, { underPolicy, onCopy }), column);
        if (!isSame(actual, await onWhole(sql))) {
          count("(changed by the policy)", column);
        }
      }
    }
  }
  console.table(counts);
}

async function verdictOn(sql: string, actual: Outcome<Result>, sides: Sides): Promise<string> {
  const expected = await sides.onCopy(sql);
  if (isSame(actual, expected)) {
    return actual.ok ? "same rows" : `same refusal: ${actual.failure.code}`;
  }
  console.log(JSON.stringify({ sql, actual, expected }).slice(0, 1000));
  const tree = parseQuery(sql, "sqlite");
  const unlimited = printQuery({ ...tree, limit: undefined }, "sqlite");
  const isTie =
    tree.limit && isSame(await sides.underPolicy(unlimited), await sides.onCopy(unlimited));
  return isTie ? "same without the LIMIT" : "different";
}

function runner(api: Api, database: string): Run {
  const path = `${databasePath(database)}/query`;
  return (sql) => settle(() => api.json("POST", path, jsonPayload({ sql, maxRows: MAX_ROWS })));
}

/** The same columns and the same rows in any order, or the same refusal word for word. */
function isSame(a: Outcome<Result>, b: Outcome<Result>): boolean {
  const sorted = ({ columns, rows }: Result): unknown => [
    columns.map(({ name }) => name),
    rows.map((row) => JSON.stringify(row)).sort(),
  ];
  return a.ok && b.ok
    ? isDeepStrictEqual(sorted(a.value), sorted(b.value))
    : isDeepStrictEqual(a, b);
}
