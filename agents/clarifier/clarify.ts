// PLACEHOLDER
import type { Step } from "../step.ts";

/** Before any SQL is written: asks about an undefined term, or a value that matches several things. */
export const clarifyQuestion: Step = { name: "clarify", run: async () => null };

/** After the vote: asks which reading was meant, when candidates differ in a way that a person can decide. */
export const clarifyReading: Step = { name: "clarify", run: async () => null };
