import type { Cell, Result } from "../../client/index.ts";
import { grouped, isNumeric, namesThings } from "./cells.ts";
import { type Field, fieldsOf, timeOf } from "./column-roles.ts";

const MAX_COLUMNS = 5;
const MAX_BARS = 30;
const MAX_SERIES = 5;
const MIN_LINE_POINTS = 3;
const MIN_SCATTER_POINTS = 5;

/** A series this many times smaller than another would lie flat on their shared axis. */
const MAX_SCALE_RATIO = 10;

/** `label` and `exact` are the cells as the table shows them. */
export interface Point {
  x: number;
  y: number | null;
  label: string;
  exact: string;
}

export interface Plot {
  kind: "bar" | "line" | "scatter";
  /** The name of the column along which the points lie. */
  along: string;
  series: { name: string; points: Point[] }[];
}

export type ChartPlan = Plot | { kind: "number"; name: string; value: string };

/** The chart that suits a result's shape, if any does. Part of a result would mislead, and gets none. */
export function planChart(result: Result): ChartPlan | undefined {
  const { columns, rows, truncated } = result;
  if (truncated || rows.length === 0 || columns.length > MAX_COLUMNS) {
    return undefined;
  }
  const fields = fieldsOf(result);
  if (rows.length === 1) {
    return oneNumber(result, fields);
  }
  const measures = fields.filter(({ role }) => role === "measure");
  if (measures.length === 0) {
    return undefined;
  }
  return line(fields, measures) ?? bar(fields, measures) ?? scatter(measures);
}

function oneNumber({ columns }: Result, [field]: Field[]): ChartPlan | undefined {
  const [column] = columns;
  const cell = field?.cells[0] ?? null;
  if (columns.length !== 1 || column === undefined || !isNumeric(column.type) || cell === null) {
    return undefined;
  }
  const isAmount = field?.role !== "time" && !namesThings(column.name);
  return { kind: "number", name: column.name, value: isAmount ? grouped(cell) : String(cell) };
}

function line(fields: Field[], measures: Field[]): Plot | undefined {
  const time = fields.find(({ role }) => role === "time");
  const [group, ...otherLabels] = fields.filter(({ role }) => role === "label");
  if (time === undefined || otherLabels.length > 0 || distinct(time).length < MIN_LINE_POINTS) {
    return undefined;
  }

  const whole = seriesOf(alike(measures), time, timeOf);
  const series = group === undefined ? whole : splitBy(group, whole.at(-1)?.points ?? []);
  const isCurve = ({ points }: Plot["series"][number]): boolean =>
    points.length > 1 && new Set(points.map(({ x }) => x)).size === points.length;
  if (series.length > MAX_SERIES || !series.every(isCurve)) {
    return undefined;
  }
  for (const { points } of series) {
    points.sort((a, b) => a.x - b.x);
  }
  return { kind: "line", along: time.name, series };
}

function splitBy(group: Field, points: Point[]): Plot["series"] {
  return distinct(group).map((value) => ({
    name: textOf(value),
    points: points.filter((_, row) => group.cells[row] === value),
  }));
}

function bar(fields: Field[], measures: Field[]): Plot | undefined {
  const [first] = fields;
  const rows = first?.cells.length ?? 0;
  const candidates = fields.filter(({ role }) => role === "label" || role === "time");
  // Two columns of whole numbers, such as a rating and its count, are a distribution.
  if (fields.length === 2 && measures.length === 2 && first?.cells.every(Number.isInteger)) {
    candidates.push(first);
  }
  const unique = candidates.filter((field) => distinct(field).length === rows);
  const label = unique.find(({ name }) => !namesThings(name)) ?? unique[0];
  if (label === undefined || rows > MAX_BARS) {
    return undefined;
  }
  const drawn = alike(measures.filter((field) => field !== label));
  return { kind: "bar", along: label.name, series: seriesOf(drawn, label, (_, row) => row) };
}

function scatter([x, y, ...others]: Field[]): Plot | undefined {
  if (x === undefined || y === undefined || others.length > 0) {
    return undefined;
  }
  const points = pointsOf(y, x, Number).filter(
    (point, row) => point.y !== null && x.cells[row] !== null,
  );
  return points.length < MIN_SCATTER_POINTS
    ? undefined
    : { kind: "scatter", along: x.name, series: [{ name: y.name, points }] };
}

/** The last measure, which is as a rule the one asked for, and those on a scale like its own. */
function alike(measures: Field[]): Field[] {
  const sizes = measures.map(({ cells }) => Math.max(...cells.map((c) => Math.abs(Number(c)))));
  const lead = sizes.at(-1) ?? 0;
  const isNear = (size: number): boolean =>
    Math.max(size, lead) <= MAX_SCALE_RATIO * Math.min(size, lead);
  return measures.filter((_, index) => isNear(sizes[index] ?? 0));
}

type Place = (cell: Cell, row: number) => number;

function seriesOf(measures: Field[], along: Field, place: Place): Plot["series"] {
  return measures.map((field) => ({ name: field.name, points: pointsOf(field, along, place) }));
}

function pointsOf(measure: Field, along: Field, place: Place): Point[] {
  return measure.cells.map((cell, row) => ({
    x: place(along.cells[row] ?? null, row),
    y: cell === null ? null : Number(cell),
    label: textOf(along.cells[row] ?? null),
    exact: textOf(cell),
  }));
}

function distinct({ cells }: Field): Cell[] {
  return [...new Set(cells)];
}

function textOf(cell: Cell): string {
  return String(cell ?? "NULL");
}
