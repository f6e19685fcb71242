import type { PresetOptions } from "../options.ts";
import type { RunContext, RunState, Step } from "../step.ts";
import { evaluate } from "../tester/evaluate.ts";
import { generateUnitTest } from "../tester/generate-unit-test.ts";

const TESTS = 2;

/** One call writes the tests, and at least one more runs them. */
const LEAST_CALLS = 2;

/** CHESS's unit tests, for the results that a vote left level. Without tests, the earliest stays. */
export function breakTie(options: PresetOptions): Step[] {
  return [
    ...onlyIf(
      generateUnitTest({ count: TESTS, ...options.generate_unit_test }),
      ({ poll }, { allowance }) => Boolean(poll?.tied.length) && allowance.calls() >= LEAST_CALLS,
    ),
    ...onlyIf(evaluate(options.evaluate), ({ tests = [] }) => tests.length > 0),
  ];
}

function onlyIf(steps: Step[], test: (state: RunState, context: RunContext) => boolean): Step[] {
  return steps.map(({ name, run }) => ({
    name,
    run: async (state, context) => (test(state, context) ? run(state, context) : null),
  }));
}
