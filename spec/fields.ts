import * as z from "zod";
import type { Json, JsonObject } from "../base/json.ts";
import { isRawNumber } from "../base/json-text.ts";

/** Text that may be given as a number or a boolean. */
export const text = z
  .preprocess(
    (value: string | number | bigint | boolean) => (isRawNumber(value) ? String(value) : value),
    z.union([z.string(), z.number(), z.boolean()]),
  )
  .nonoptional()
  .transform(String);
export const pointer = z.string().regex(/^\//, "a JSON pointer starts with /, as in /meta/note");
export const path = z.string().regex(/^\/\S*$/, "a path starts with / and has no spaces");
export const object = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>;
export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "this is not a header name");
export const headers = z.record(headerName, text);

export const body = z.union([object, z.array(z.unknown()) as z.ZodType<Json[]>]);

export function inAnyCase<const T extends string>(words: T[]): z.ZodType<T, string> {
  const spelt = (typed: string): string => words.find((word) => word.toLowerCase() === typed.toLowerCase()) ?? typed;
  return z.string().meta({ examples: words }).transform(spelt).pipe(z.enum(words)) as z.ZodType<T, string>;
}
