import { z } from "zod";
import { orDegrade } from "../degrade.ts";
import { type CallSettings, ModelCall } from "../model-call.ts";
import type { StepOptions } from "../options.ts";
import { rivalsIn } from "../pool/clusters.ts";
import { clipped } from "../prompt-text.ts";
import { readJson } from "../read-reply.ts";
import { optional, type Step } from "../step.ts";
import { lineUp } from "./line-up.ts";
import { unitTestsPrompt } from "./prompt.ts";

const CALL: CallSettings = { role: "test", temperature: 0.8, maxTokens: 512 };
const MAX_TEST_LENGTH = 300;

const testList = z.array(z.string().trim().min(1)).min(1);

/** Has the model write assertions that tell the candidates apart, when their results differ. */
export function generateUnitTest(options: StepOptions<"generate_unit_test"> = {}): Step[] {
  const { count = 10 } = options;

  return optional(options, {
    name: "generate_unit_test",

    async run(state, context) {
      const clusters = rivalsIn(state);
      if (clusters.length < 2) {
        return null;
      }

      const call = new ModelCall(context, CALL, options);
      const { text, view } = lineUp(clusters, call.budget, state, context);
      const reply = await orDegrade(context.report, () =>
        call.reply(unitTestsPrompt(text, count), view),
      );
      const written = reply && readJson(reply, testList, /^(?:unit )?tests$/);
      if (reply !== undefined && written === undefined) {
        context.report.degrade("The reply held no list of tests.");
      }

      const tests = [...new Set(written?.map((test) => clipped(test, MAX_TEST_LENGTH)))].slice(
        0,
        count,
      );
      context.report.trace("tests", tests);
      return { ...state, tests };
    },
  });
}
