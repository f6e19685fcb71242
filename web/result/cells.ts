import type { Cell, ColumnType } from "../../client/index.ts";
import { spoken } from "../ui/words.ts";

const NUMERIC_TYPES: ColumnType[] = ["integer", "bigint", "real", "decimal"];

const LABEL_WORD = /(^| )(id|key|code|zip|postcode|phone|sku|number|no|year|month|week|quarter)$/;

export function isNumeric(type: ColumnType): boolean {
  return NUMERIC_TYPES.includes(type);
}

/** True for a column whose numbers name things, and so are neither added up nor drawn. */
export function namesThings(column: string): boolean {
  const words = spoken(column);
  return LABEL_WORD.test(words) && !/\b(per|by)\b/.test(words);
}

/** Puts commas into a number's whole part. It works on the text, so no digit can change. */
export function grouped(cell: Cell): string {
  return String(cell).replace(/^-?\d+(?=\.|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function blobBytes(base64: string): number {
  return Math.floor((base64.replace(/=+$/, "").length * 3) / 4);
}
