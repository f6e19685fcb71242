import type { Column, Dialect } from "../../core/schema.ts";
import { fieldOf } from "../repair/equalities.ts";
import { originOf, soleOutputOf } from "../repair/origins.ts";
import type { Field, Output, Resolution } from "../resolve.ts";
import type { Binary, Call, Expression, Node, Query } from "../tree.ts";
import { walk } from "../walk.ts";

const INTEGER_TYPE = /^(?:tiny|small|medium|big)?int(?:eger|\d)?\b(?!.*\[)/i;

/** Divisions of one whole number by another. One by a constant, or inside `floor`, is taken as meant. */
export function integerRatios(query: Query, resolution: Resolution, dialect: Dialect): Binary[] {
  const types = new WholeNumbers(resolution, dialect);
  const ratios: Binary[] = [];
  walk(query, (node) => {
    const isRatio = node.kind === "binary" && node.operator === "/" && !isConstant(node.right);
    if (isRatio && types.isWhole(node)) {
      ratios.push(node);
    }
    return dropsFraction(node) ? "skip" : undefined;
  });
  return ratios;
}

function isConstant(node: Expression): boolean {
  return node.kind === "binary"
    ? isConstant(node.left) && isConstant(node.right)
    : node.kind === "number";
}

function dropsFraction(node: Node): boolean {
  return node.kind === "cast"
    ? INTEGER_TYPE.test(node.type.name)
    : node.kind === "call" && /^(?:floor|trunc)$/.test(node.name);
}

class WholeNumbers {
  readonly #resolution: Resolution;
  readonly #dialect: Dialect;
  /** CTEs let a short query use one expression countless times. */
  readonly #known = new Map<Expression, boolean>();

  constructor(resolution: Resolution, dialect: Dialect) {
    this.#resolution = resolution;
    this.#dialect = dialect;
  }

  /** True when the engine surely gives the expression an integer type. */
  isWhole(node: Expression): boolean {
    const isWhole = this.#known.get(node) ?? this.#judge(node);
    this.#known.set(node, isWhole);
    return isWhole;
  }

  #judge(node: Expression): boolean {
    const all = (parts: Expression[]): boolean => parts.every((part) => this.isWhole(part));
    switch (node.kind) {
      case "null":
        return true;
      case "number":
        return /^\d+$/.test(node.text);
      case "cast":
        return INTEGER_TYPE.test(node.type.name);
      case "unary":
        return all([node.operand]);
      case "binary":
        return /^[-+*/%]$/.test(node.operator) ? all([node.left, node.right]) : isTest(node);
      case "case":
        return all([...node.whens.map(({ result }) => result), node.otherwise ?? { kind: "null" }]);
      case "call":
        return (
          /^(?:count|length)$/.test(node.name) || (this.#keepsType(node) && all(resultsOf(node)))
        );
      case "subquery":
        return this.#isWholeOutput(this.#resolution.outputs.get(node.query)?.[0]);
      case "column":
        return this.#isWholeField(fieldOf(node, this.#resolution));
      default:
        return false;
    }
  }

  /** PostgreSQL's sum of bigints, counts included, is numeric. */
  #keepsType({ name, args: [first] }: Call): boolean {
    if (name !== "sum" || this.#dialect === "sqlite") {
      return /^(?:sum|min|max|abs|coalesce|ifnull|nullif|iif)$/.test(name);
    }
    const type = first && originOf(fieldOf(first, this.#resolution))?.column.type;
    return first?.kind === "case" || type === "integer" || type === "smallint";
  }

  #isWholeField(field: Field | undefined): boolean {
    if (field?.column) {
      return holdsIntegers(field.column);
    }
    return field !== undefined && this.#isWholeOutput(soleOutputOf(field));
  }

  #isWholeOutput(output: Output | undefined): boolean {
    return output?.item?.kind === "item"
      ? this.isWhole(output.item.value)
      : this.#isWholeField(output?.field);
  }
}

/** SQLite's comparisons give 0 or 1. */
function isTest({ operator }: Binary): boolean {
  return /^(?:[<>=]+|AND|OR|IS\b.*)$/.test(operator);
}

function resultsOf({ name, args }: Call): Expression[] {
  return name === "iif" ? args.slice(1) : args;
}

/** SQLite keeps a fraction in a column that is declared as an integer. */
function holdsIntegers({ type, profile }: Column): boolean {
  const isFraction = (value: unknown): boolean => typeof value === "number" && value % 1 !== 0;
  return INTEGER_TYPE.test(type) && !profile?.frequent.some(({ value }) => isFraction(value));
}
