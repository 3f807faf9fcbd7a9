import * as z from "zod";

/** A positive number, which is a string if it came from `${NAME}`. */
export const positive = z
  .union([z.number(), z.string().regex(/^\d+(\.\d+)?$/, "expected a number")])
  .pipe(z.coerce.number<number | string>().positive());
