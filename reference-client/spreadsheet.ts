import { parseDateForms } from "./spreadsheet-dates.ts";

/** How a cell relates to others. Two cells may be one value if a `conversions` item of one is an `outputs` item of the other. */
export interface CellForms {
  /** What this text means if a spreadsheet wrote it. The first item is the normalized text. */
  outputs: string[];
  /** What a spreadsheet may convert this text to. */
  conversions: string[];
}

/** Spreadsheets store a number as a double, and keep this many of its digits. */
const SIGNIFICANT_DIGITS = 15;

/** Matched against folded text. Most errors end in `!` or `?` in every language; the translations of `#N/A` do not. */
const ERROR_VALUE =
  /^=?#(?:[¡¿]?\p{L}[\p{L}_/.0]*[!?]$|ref!|n\/a(?![\p{L}\d-])|n\/an\/a$|\p{L}\/\p{L}$|(?:nv|yok|hiányzik|není_k_dispozici|getting_data)$|#+$)|^err:5\d\d$/u;

/** Removes the differences of case, spacing, invisible characters and Unicode form. */
export function foldText(text: string): string {
  return String(text)
    .normalize("NFKC")
    .replace(/[\s\p{Cc}\p{Cf}]/gu, "")
    .toLowerCase();
}

/** Removes the leading apostrophe or the `="…"` that makes a spreadsheet treat a cell as text. */
function removeTextMarker(foldedText: string): string {
  return foldedText.replace(/^="(.*)"$/, "$1").replace(/^['‘’]+/, "");
}

export function isErrorValue(text: string): boolean {
  return ERROR_VALUE.test(removeTextMarker(foldText(text)));
}

/**
 * Returns one spelling for all that differ only by case, spacing, a text marker, or a number's `+` and padding zeros.
 * Idempotency keys are derived from the result, so it must not change between releases.
 */
export function normalizeCell(text: string): string {
  const value = removeTextMarker(foldText(text));
  const match = /^(?:\+|(-))?(?=[.,]?\d)(\d*)(?:[.,](\d*))?$/.exec(value);
  if (!match) return value;
  const [, sign = "", integer = "", fraction = ""] = match;
  const significantFraction = fraction.slice(0, fraction.search(/(?<!0)0*$/));
  return `${sign}${integer.replace(/^0+/, "") || "0"}${significantFraction && `.${significantFraction}`}`;
}

const formatNumber = (value: number): string =>
  value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: SIGNIFICANT_DIGITS });

/** Returns what is left of a number with too many digits: Excel truncates it, and LibreOffice rounds it. */
function listRoundedNumbers(number: string): string[] {
  if (number.replace(/\D/g, "").length <= SIGNIFICANT_DIGITS || !Number.isFinite(Number(number))) return [];
  let digitCount = 0;
  const truncated = number.replace(/[1-9].*/, (significand) =>
    significand.replace(/\d/g, (digit) => (++digitCount > SIGNIFICANT_DIGITS ? "0" : digit)),
  );
  return [truncated, formatNumber(Number(number))];
}

/** Returns the plain numbers that a spreadsheet may write for `value`. */
function listNumberConversions(value: string, normalized: string): string[] {
  const [, parenthesized] = /^\(([\d.,]+)\)$/.exec(value) ?? [];
  if (parenthesized) return [`-${parenthesized}`];
  if (/^[+-]?[1-9]\d{0,2}([,.'’])\d{3}(?:\1\d{3})*$/.test(value)) return [value.replace(/[,.'’]/g, "")];
  if (/^[+-]?\d+(?:\.\d+)?e[+-]?\d{1,3}$/.test(value))
    return Number.isFinite(Number(value)) ? [formatNumber(Number(value))] : [];
  return /^-?\d+(?:\.\d+)?$/.test(normalized) ? listRoundedNumbers(normalized) : [];
}

/** Returns one token for every display format of a time of day or a percentage, or none for other text. */
function listFormatTokens(value: string): string[] {
  if (/^[\d.,]+%$/.test(value)) return [`percent:${normalizeCell(value.slice(0, -1))}`];
  const [, hours, minutes, seconds = "0", period] = /^(\d+):(\d\d?)(?::(\d\d?))?([ap]m)?$/.exec(value) ?? [];
  if (!hours) return [];
  const hourOfDay = period ? (Number(hours) % 12) + (period === "pm" ? 12 : 0) : Number(hours);
  return [`time:${hourOfDay}:${Number(minutes)}:${Number(seconds)}`];
}

export function getCellForms(text: string): CellForms {
  const value = removeTextMarker(foldText(text));
  const normalized = normalizeCell(text);
  const date = parseDateForms(value);
  const sharedTokens = [`text:${normalized}`, ...listFormatTokens(value)];
  const numbers = [...listNumberConversions(value, normalized), ...date.serialNumbers.map(String)];
  // Input in this form is refused, but the provider's list may have it from another client.
  const isLongNumber = /^\d{12,}$/.test(normalized);
  const exponentTokens = isLongNumber
    ? [
        `text:${Number(normalized)
          .toExponential(5)
          .replace(/\.?0*e/, "e")}`,
      ]
    : [];
  return {
    outputs: [...sharedTokens, ...date.outputs],
    conversions: [
      ...exponentTokens,
      ...sharedTokens,
      ...date.conversions,
      ...numbers.map((number) => `text:${normalizeCell(number)}`),
    ],
  };
}

/** Returns whether a spreadsheet may have made either text from the other. */
export function isProbablySameCell(first: string, second: string): boolean {
  const firstForms = getCellForms(first);
  const secondForms = getCellForms(second);
  return (
    firstForms.conversions.some((token) => secondForms.outputs.includes(token)) ||
    secondForms.conversions.some((token) => firstForms.outputs.includes(token))
  );
}
