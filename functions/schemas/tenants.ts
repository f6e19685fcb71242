import { z } from "@hono/zod-openapi";

export const tenantParams = z.object({ id: z.string().describe("A tenant's id, or `me`.") });
