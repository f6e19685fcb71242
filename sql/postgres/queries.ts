import type * as Pg from "libpg-query";
import { selectOf } from "../build.ts";
import { notReadOnly, unsupported } from "../refusals.ts";
import type { Compound, Cte, Query, QueryBody, Select, SelectItem, Star } from "../tree.ts";
import { toOrderings, toWindow } from "./calls.ts";
import { toExpression, toExpressions, toOptional } from "./expressions.ts";
import { toFromList } from "./from.ts";
import { expect, inWords, itemsOf, open, stringsOf } from "./raw.ts";

const SET_OPERATORS = {
  SETOP_UNION: "UNION",
  SETOP_INTERSECT: "INTERSECT",
  SETOP_EXCEPT: "EXCEPT",
} as const;

const MATERIALIZED = {
  CTEMaterializeDefault: undefined,
  CTEMaterializeAlways: true,
  CTEMaterializeNever: false,
};

export function toStatement(node: Pg.Node | undefined): Query {
  const statement = open(node);
  if (statement.type !== "SelectStmt") {
    throw notReadOnly(inWords(statement.type.replace(/^Variable|Stmt$/g, "")).toUpperCase());
  }
  return toQuery(statement.body);
}

function toQuery(select: Pg.SelectStmt): Query {
  if (select.intoClause) {
    throw notReadOnly("SELECT INTO");
  }
  if (select.lockingClause) {
    throw notReadOnly("Locking rows with FOR UPDATE or FOR SHARE");
  }
  return {
    kind: "query",
    ctes: (select.withClause?.ctes ?? []).map((cte) => toCte(expect("CommonTableExpr", cte))),
    recursive: select.withClause?.recursive ?? false,
    body: toBody(select),
    orderBy: toOrderings(select.sortClause),
    limit: toOptional(select.limitCount),
    offset: toOptional(select.limitOffset),
    withTies: select.limitOption === "LIMIT_OPTION_WITH_TIES" || undefined,
  };
}

export function toCte(cte: Pg.CommonTableExpr): Cte {
  if (cte.search_clause || cte.cycle_clause) {
    throw unsupported("SEARCH or CYCLE after a CTE", "Carry the path in an array column.");
  }
  return {
    kind: "cte",
    name: cte.ctename ?? "",
    columns: stringsOf(cte.aliascolnames),
    materialized: cte.ctematerialized && MATERIALIZED[cte.ctematerialized],
    query: toStatement(cte.ctequery),
  };
}

function toBody(select: Pg.SelectStmt): QueryBody {
  if (select.op && select.op !== "SETOP_NONE") {
    const name = SET_OPERATORS[select.op];
    const operator: Compound["operator"] = select.all ? `${name} ALL` : name;
    const [left, right] = [toOperand(select.larg), toOperand(select.rarg)];
    return { kind: "compound", operator, left, right };
  }
  if (select.valuesLists) {
    const lists = select.valuesLists.map((row) => toExpressions(itemsOf(row)));
    return { kind: "values", rows: lists.map((items) => ({ kind: "row", items })) };
  }
  return toSelect(select);
}

function toOperand(select: Pg.SelectStmt = {}): QueryBody {
  const query = toQuery(select);
  const hasClauses =
    query.ctes.length > 0 || query.orderBy.length > 0 || query.limit || query.offset;
  return hasClauses ? query : query.body;
}

function toSelect(select: Pg.SelectStmt): Select {
  if (select.groupDistinct) {
    throw unsupported("GROUP BY DISTINCT");
  }
  const items = (select.targetList ?? []).map((target) => toItem(expect("ResTarget", target)));
  return {
    ...selectOf(items, toFromList(select.fromClause)),
    distinct: select.distinctClause !== undefined,
    // Plain DISTINCT is a list of one empty node.
    distinctOn: toExpressions(select.distinctClause?.filter((node) => open(node).type)),
    where: toOptional(select.whereClause),
    groupBy: toExpressions(select.groupClause),
    having: toOptional(select.havingClause),
    windows: (select.windowClause ?? []).map((node) => {
      const { name = "", ...window } = expect("WindowDef", node);
      return { kind: "namedWindow", name, window: toWindow(window) };
    }),
  };
}

function toItem(target: Pg.ResTarget): SelectItem | Star {
  const value = toExpression(target.val);
  return value.kind === "star" ? value : { kind: "item", value, alias: target.name };
}
