import { FINISH } from "../generator/styles-prompt.ts";
import { clipped } from "../prompt-text.ts";

const MAX_FAULT_LENGTH = 400;

export interface Style {
  advice: string;
  /** True when the reply works up to its query. */
  stepwise: boolean;
}

/** Each comes at the question another way, so that their mistakes differ. */
export const STYLES: Style[] = [
  { advice: "Use as few tables as you can, and join them only on their keys.", stepwise: false },
  {
    advice: `First list briefly the tables to read, and how to match, filter and group their rows. ${FINISH}`,
    stepwise: true,
  },
  {
    advice: "Make sure that every condition in the question is met, and that no row counts twice.",
    stepwise: false,
  },
  {
    advice: `First split the question into sub-questions and solve each briefly. ${FINISH}`,
    stepwise: true,
  },
];

export function warningText(fault: string): string {
  return `Avoid the fault of an earlier attempt: ${clipped(fault, MAX_FAULT_LENGTH)}`;
}
