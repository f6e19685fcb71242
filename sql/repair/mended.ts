import type { Repair } from "../../core/answer.ts";
import type { Query } from "../tree.ts";

export interface Mended {
  query: Query;
  repairs: Repair[];
}
