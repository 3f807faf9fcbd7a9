import { isNumber } from "lossless-json";
import type { Document, Node, Pair, Scalar, ScalarTag } from "yaml";
import { ExactNumber, parseExactNumber } from "./exact-number.ts";
import { yaml } from "./on-demand.ts";

/**
 * How an unquoted scalar is read.
 * - `text`: always a string, such as a header value.
 * - `payload`: JSON that is sent or matched. A number keeps its text, and one that JSON cannot write is refused.
 * - `secret`: as `payload`, but an error does not show the value.
 * - `example`: as `payload`, in a third party's document, where a number that JSON cannot write is a string.
 * - `setting`: only the numeric value matters, as for a timeout.
 */
export type ScalarRole = "text" | "payload" | "secret" | "example" | "setting";

/** Returns the mapping keys from the document's root to a node, without merge keys. */
export function getKeyPath(ancestors: readonly (Node | Document | Pair)[]): string[] {
  const { isPair, isScalar } = yaml();
  return ancestors
    .filter(isPair)
    .map(({ key }) => (isScalar(key) ? key.value : key))
    .filter((key) => typeof key !== "symbol")
    .map(String);
}

function describeAmbiguousNumber({ value, source }: Scalar, role: ScalarRole, keys: string[]): string {
  const field = keys.join(".");
  if (role === "secret") return `${field} is not a JSON number. Put the value in quotes.`;
  const numberAdvice = Number.isFinite(value) ? `, or ${value} for a number` : "";
  return `${field} is ${source}, which is not a JSON number. Write "${source}" for a string${numberAdvice}.`;
}

/** Returns the value of a scalar as it was typed. Calls `refuse` with the cause if that value is ambiguous. */
export function resolveScalar(
  node: Scalar,
  role: ScalarRole,
  keys: string[],
  refuse: (cause: string) => never,
): unknown {
  const { value, source = "", tag } = node;
  if (value === null || typeof value === "string" || typeof value === "symbol") return value;
  if (role === "text" || value instanceof Date) return source;
  if (typeof value !== "number" && typeof value !== "bigint") return value;
  const isJson = isNumber(source);
  if (isJson && role !== "setting") return parseExactNumber(source);
  // 00123, +441234 and 0x1F are identifiers, unless a tag such as !!int says otherwise.
  if (typeof value === "bigint") return isJson || tag ? parseExactNumber(String(value)) : source;
  if (role === "setting") return value;
  return role === "example" ? source : refuse(describeAmbiguousNumber(node, role, keys));
}

/** Options for `yaml`'s writers, so that they write an `ExactNumber` as its text. */
export const EXACT_NUMBER_OPTIONS: { customTags: ScalarTag[] } = {
  customTags: [
    {
      tag: "!exact-number",
      default: true,
      identify: (value) => value instanceof ExactNumber,
      resolve: parseExactNumber,
      stringify: ({ value }) => String(value),
    },
  ],
};
