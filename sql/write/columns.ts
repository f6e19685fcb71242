import type { Schema, Table } from "../../core/schema.ts";
import { VOCABULARIES } from "../functions.ts";
import { checkTypes } from "../guard/vocabulary.ts";
import { phrase } from "../print/spelling.ts";
import { printExpression, printName, SPELLINGS } from "../print.ts";
import { quoted, unsupported } from "../refusals.ts";
import type { Expression, TypeName } from "../tree.ts";
import {
  checkRowExpression,
  columnOf,
  printNames,
  printPlace,
  referenceTo,
  tableOf,
} from "./names.ts";
import type { ColumnDefinition, Constraint, Reference } from "./tree.ts";

const SERIAL = /^(?:(?:small|big)?serial|serial[248])$/;

/** Checks and prints the columns, constraints and expressions of one table's definition. */
export class TableParts {
  readonly #table: Table;
  readonly #schema: Schema;

  /** `added` are the columns that the statement gives to `table`, which may itself be new. */
  constructor(table: Table, added: ColumnDefinition[], schema: Schema) {
    const columns = [...table.columns, ...added.map(({ name }) => ({ name, type: "" }))];
    this.#table = { ...table, columns };
    const others = schema.tables.filter((each) => each !== table);
    this.#schema = { ...schema, tables: [...others, this.#table] };
  }

  /** The name of a column that the table has. */
  name(written: string): string {
    const { dialect } = this.#schema;
    return printName(columnOf(written, this.#table, dialect).name, dialect);
  }

  column({ name, type, constraints }: ColumnDefinition): string {
    const isSerial = type.namespace === undefined && SERIAL.test(type.name) && !type.array;
    return phrase(
      printName(name, this.#schema.dialect),
      isSerial ? type.name : this.type(type),
      ...constraints.map((constraint) => this.constraint(constraint)),
    );
  }

  type(type: TypeName): string {
    const { dialect } = this.#schema;
    checkTypes([type], this.#schema);
    const name = SPELLINGS[dialect].type(
      VOCABULARIES[dialect].findType(type, this.#schema) ?? type,
    );
    const isSized = dialect === "sqlite" && type.modifiers.length > 0;
    return isSized ? `${name}(${type.modifiers.join(", ")})` : name;
  }

  /** An expression on the table's row, in parentheses. */
  expression(value: Expression): string {
    const checked = checkRowExpression(value, referenceTo(this.#table), this.#schema);
    return `(${printExpression(checked, this.#schema.dialect)})`;
  }

  constraint(node: Constraint): string {
    const name = node.name !== undefined && printName(node.name, this.#schema.dialect);
    return phrase(name && `CONSTRAINT ${name}`, this.#unnamed(node));
  }

  #unnamed(node: Constraint): string {
    const { dialect } = this.#schema;
    switch (node.kind) {
      case "null":
        return node.allowed ? "NULL" : "NOT NULL";
      case "default":
        return `DEFAULT ${this.expression(node.value)}`;
      case "check":
        return `CHECK ${this.expression(node.value)}`;
      case "generated":
        return `GENERATED ALWAYS AS ${this.expression(node.value)} ${node.stored ? "STORED" : "VIRTUAL"}`;
      case "identity":
        return `GENERATED ${node.always ? "ALWAYS" : "BY DEFAULT"} AS IDENTITY`;
      case "collate":
        if (!VOCABULARIES[dialect].allowsCollation(node.collation)) {
          throw unsupported(`The collation ${quoted(node.collation)}`);
        }
        return `COLLATE ${printName(node.collation, dialect)}`;
      case "primaryKey":
      case "unique": {
        const names = phrase(this.#names(node.columns), node.autoincrement && "AUTOINCREMENT");
        const key = node.columns.length > 0 ? `(${names})` : names;
        return phrase(node.kind === "unique" ? "UNIQUE" : "PRIMARY KEY", key);
      }
      case "reference":
        return this.#reference(node);
    }
  }

  #reference({ columns, table, to, onDelete, onUpdate }: Reference): string {
    const { dialect } = this.#schema;
    const parent = tableOf(table, this.#schema);
    const key = to.map((name) => columnOf(name, parent, dialect).name);
    return phrase(
      columns.length > 0 && `FOREIGN KEY (${this.#names(columns)})`,
      `REFERENCES ${printPlace(parent, dialect)}`,
      key.length > 0 && `(${printNames(key, dialect)})`,
      onDelete && `ON DELETE ${onDelete}`,
      onUpdate && `ON UPDATE ${onUpdate}`,
    );
  }

  #names(columns: string[]): string {
    return columns.map((name) => this.name(name)).join(", ");
  }
}
