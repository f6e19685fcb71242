import { z } from "zod";
import { type CallSettings, ModelCall } from "../model-call.ts";
import type { StepOptions } from "../options.ts";
import { inParallel } from "../parallel.ts";
import { rivalsIn } from "../pool/clusters.ts";
import { Trials } from "../pool/trials.ts";
import { readJson } from "../read-reply.ts";
import { optional, type Step } from "../step.ts";
import { lineUp } from "./line-up.ts";
import { evaluationPrompt, OVERALL_TEST } from "./prompt.ts";

const CALL: CallSettings = { role: "test", temperature: 0, maxTokens: 128 };

const PASS_KEY = /^pass(?:e[sd]|ing)?(?: candidates)?$/;

const label = z.string().regex(/^(?:candidate )?\d+$/i);
const passing = z.array(z.int().or(label.transform((text) => Number(text.replace(/\D+/, "")))));

/** One call for each test. The result that passes most wins, and of those the one with most votes. */
export function evaluate(options: StepOptions<"evaluate"> = {}): Step[] {
  return optional(options, {
    name: "evaluate",

    async run(state, context) {
      const all = rivalsIn(state);
      if (all.length < 2) {
        return null;
      }

      const call = new ModelCall(context, CALL, options);
      const { clusters, text, view } = lineUp(all, call.budget, state, context);
      const affordable = Math.max(1, context.allowance.calls());
      const tests = [...new Set([...(state.tests ?? []), OVERALL_TEST])].slice(-affordable);
      const { outputs, fault } = await inParallel(tests, async (test) =>
        readJson(await call.reply(evaluationPrompt(text, test), view), passing, PASS_KEY),
      );
      const unread = outputs.filter((verdict) => verdict === undefined).length;
      if (unread > 0) {
        const why = fault?.message ?? "The replies could not be read.";
        context.report.degrade(`${unread} of ${tests.length} tests gave no verdict. ${why}`);
      }

      const ranking = clusters
        .map(({ members, votes }, index) => ({
          sql: members[0].sql,
          votes,
          passed: tests.filter((_, test) => outputs[test]?.includes(index + 1)),
        }))
        .sort((a, b) => b.passed.length - a.passed.length);
      context.report.trace("votes", ranking);

      const ranked = ranking.map(({ sql }) => sql);
      return { ...state, candidate: await new Trials(context).firstThatRuns(state, ranked) };
    },
  });
}
