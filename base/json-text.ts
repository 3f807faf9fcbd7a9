import { isSafeNumber, parse, stringify } from "lossless-json";
import { ExactNumber, parseExactNumber } from "./exact-number.ts";
import { isContainer, type Json } from "./json.ts";

function parseLossless(text: string, parseNumber: (digits: string) => Json): Json {
  return parse(text.replace(/^\uFEFF/, ""), null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** The value of a JSON text, with its big integers whole, or nothing if the text is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    // The lossless parser is several times slower, and only a long run of digits needs it.
    if (!/\d{16}/.test(text)) return JSON.parse(text.replace(/^\uFEFF/, ""));
    const parseNumber = (digits: string): number | bigint =>
      /^-?\d+$/.test(digits) && !isSafeNumber(digits) ? BigInt(digits) : Number(digits);
    return parseLossless(text, parseNumber);
  } catch {
    return undefined;
  }
}

/** As `parseJson`, but every number keeps its text. For values that are sent again, not compared. */
export function parseExactJson(text: string): Json | undefined {
  try {
    return parseLossless(text, parseExactNumber);
  } catch {
    return undefined;
  }
}

/** Returns true for a number that `JSON.stringify` cannot write as it is. */
export const isRawNumber = (value: unknown): value is bigint | ExactNumber =>
  typeof value === "bigint" || value instanceof ExactNumber;

export const hasRawNumber = (value: Json): boolean =>
  isContainer(value) ? Object.values(value).some(hasRawNumber) : isRawNumber(value);

export function writeJson(value: Json): string {
  // The lossless writer is several times slower.
  if (!hasRawNumber(value)) return JSON.stringify(value);
  return stringify(value, null, undefined, [{ test: isRawNumber, stringify: String }]) as string;
}
