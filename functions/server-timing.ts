import { createMiddleware } from "hono/factory";
import { setMetric } from "hono/timing";
import type { AppEnv } from "./router.ts";

/** Adds an answer's steps to `Server-Timing`. Steps of one name are summed, to keep the header short. */
export const timeSteps = createMiddleware<AppEnv>(async (c, next) => {
  await next();
  for (const [name, steps] of Map.groupBy(c.var.answer?.steps ?? [], (step) => step.name)) {
    const ms = steps.reduce((sum, step) => sum + step.ms, 0);
    setMetric(c, name.replace(/[^\w-]+/g, "-"), ms);
  }
});
