import type { Dialect } from "../../core/schema.ts";
import type { ClockName, Expression, Node } from "../tree.ts";
import { transform } from "../walk.ts";

/** SQLite's date functions, each with the place of its time. One that is left out means now. */
const TIME_ARGUMENT = new Map([
  ["date", 0],
  ["datetime", 0],
  ["julianday", 0],
  ["time", 0],
  ["timediff", 0],
  ["unixepoch", 0],
  ["strftime", 1],
]);

const POSTGRES_NOW = /^(?:now|(?:clock|statement|transaction)_timestamp)$/;

const POSTGRES_CLOCKS: Record<ClockName, string> = {
  CURRENT_DATE: "date",
  CURRENT_TIME: "timetz",
  CURRENT_TIMESTAMP: "timestamptz",
  LOCALTIME: "time",
  LOCALTIMESTAMP: "timestamp",
};

/** Writes one moment, in ISO 8601, wherever SQL asks for the time. It then does the same whenever it runs. */
export function stopClock<Root extends Node>(root: Root, now: string, dialect: Dialect): Root {
  return transform(root, (node) =>
    dialect === "sqlite" ? stopSqlite(node, now) : stopPostgres(node, now),
  );
}

function stopSqlite(node: Node, now: string): Node {
  if (node.kind === "clock") {
    const [date, time] = [now.slice(0, 10), now.slice(11, 19)];
    const parts = { CURRENT_DATE: date, CURRENT_TIME: time } as Partial<Record<ClockName, string>>;
    return text(parts[node.name] ?? `${date} ${time}`);
  }
  if (node.kind !== "call" || !TIME_ARGUMENT.has(node.name)) {
    return node;
  }
  if (node.args.length === TIME_ARGUMENT.get(node.name)) {
    return { ...node, args: [...node.args, text(now)] };
  }
  return transform(node, (inner) => (isNow(inner) ? text(now) : inner));
}

function stopPostgres(node: Node, now: string): Node {
  const cast = (value: Expression, name: string, modifiers: number[] = []): Expression => ({
    kind: "cast",
    value,
    type: { name, modifiers },
  });
  const moment = cast(text(now), "timestamptz");
  if (node.kind === "clock") {
    const precision = node.precision === undefined ? [] : [node.precision];
    return cast(moment, POSTGRES_CLOCKS[node.name], precision);
  }
  if (node.kind === "call" && POSTGRES_NOW.test(node.name) && node.args.length === 0) {
    return moment;
  }
  const isCastOfNow =
    node.kind === "cast" && /^(?:date|time)/.test(node.type.name) && isNow(node.value);
  return isCastOfNow ? { ...node, value: moment } : node;
}

function isNow(node: Node): boolean {
  return node.kind === "string" && /^now$/i.test(node.value);
}

function text(value: string): Expression {
  return { kind: "string", value };
}
