import { z } from "@hono/zod-openapi";
import type { Claim } from "../../core/rights.ts";

export const storableText = z
  .string()
  .refine((value) => !value.includes("\0"), "It must not hold a NUL character")
  .refine((value) => value.isWellFormed(), "It must be valid Unicode");

// A larger id has already been rounded, perhaps to another customer's.
const number = z
  .number()
  .refine((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER, "Send so large a number as text");

const claim = z.union([
  storableText,
  number,
  z.boolean(),
  z.array(z.union([storableText, number])),
]) satisfies z.ZodType<Claim>;

export const claimsSchema = z.record(z.string().min(1).max(64), claim);
