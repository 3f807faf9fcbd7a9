import { isInteger, isSafeNumber } from "lossless-json";

/** A JSON number whose text a double does not preserve, such as `10.50`, `1e3` or `0.1234567890123456789`. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toString(): string {
    return this.text;
  }

  /** For `JSON.stringify`, which cannot write a raw number. `writeJson` writes `text` unchanged. */
  toJSON(): number | string {
    return isSafeNumber(this.text) ? Number(this.text) : this.text;
  }
}

export type JsonNumber = number | bigint | ExactNumber;

export const isJsonNumber = (value: unknown): value is JsonNumber =>
  typeof value === "number" || typeof value === "bigint" || value instanceof ExactNumber;

/** Parses the text of a JSON number into a value for which `String(value) === text`. */
export function parseExactNumber(text: string): JsonNumber {
  const rounded = Number(text);
  if (isInteger(text) && !Number.isSafeInteger(rounded)) return BigInt(text);
  return String(rounded) === text ? rounded : new ExactNumber(text);
}
