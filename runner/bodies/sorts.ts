import fc from "fast-check";
import { ExactNumber } from "../../base/exact-number.ts";
import { isObject, type Json, type JsonObject, type Place } from "../../base/json.ts";
import type { Encoding } from "../../spec/operation.ts";

/** A new value for one place. With `before`, the first call needs that value there too. `undefined` is no field. */
export type Edit = { before?: Json | undefined; after: Json | undefined };

export interface Site extends Place {
  marker: string;
  /** The schema of this place, as far as it is known. */
  schema: JsonObject;
  isField: boolean;
  holdsMarker: boolean;
  /** The target is on loopback, where a number may grow. */
  isLocal: boolean;
}

/** One sort of smallest change. */
export interface Sort {
  about: string;
  /** `every`: tried at every place. Otherwise at this many of the most promising. */
  places: "every" | number;
  /** The contract's `equality` must call this difference significant. Such a change may break the schema. */
  term?: "types" | "nullAndAbsent" | "bigIntegers";
  /** Where the contract is silent on the term: whether this place shows that the difference matters. */
  isImplied?(site: Site): boolean;
  /** If the first call's own send or reply has this text, the target reads both bodies as one, and is right to replay. */
  sameIf?: string;
  /** Encodings in which a correct parser may read both bodies as one. */
  notIn?: Encoding[];
  /** It keeps a list to the items that it had. */
  keepsItems?: boolean;
  at(site: Site): fc.Arbitrary<Edit> | Edit | false;
}

const NUMERIC = /^-?\d+(\.\d+)?$/;
const isProse = (site: Site): site is Site & { value: string } =>
  typeof site.value === "string" && !NUMERIC.test(site.value) && !site.schema.enum;

/** Changes one of the characters that match, and none of the marker's. */
function inText(site: Site, pattern: RegExp, change: (character: string) => string): fc.Arbitrary<Edit> | false {
  if (!isProse(site)) return false;
  const { value, marker } = site;
  const found = [...value.replaceAll(marker, "\0".repeat(marker.length)).matchAll(pattern)];
  if (found.length === 0) return false;
  return fc.constantFrom(...found).map(({ index, 0: character }) => ({
    after: value.slice(0, index) + change(character) + value.slice(index + character.length),
  }));
}

const suffixed = (site: Site, before: string, after: string): Edit | false =>
  isProse(site) && { before: site.value + before, after: site.value + after };
const otherLetter = (letter: string): string => ({ a: "b", A: "B" })[letter] ?? (letter < "a" ? "A" : "a");
const otherCase = (letter: string): string => (letter < "a" ? letter.toLowerCase() : letter.toUpperCase());

/** Lowers the last digit that is not 0, which keeps a number's form and never makes it larger. */
function lessened({ value, isLocal }: Site): Edit | false {
  // A target may parse numbers as doubles, so the change must be within a double's precision.
  if (typeof value === "bigint") return { after: value - value / 10n ** 13n };
  const text = String(value instanceof ExactNumber ? Number(Number(value).toPrecision(15)) : value);
  if (!NUMERIC.test(text) || Array.isArray(value)) return false;
  const less = /^[1-9]\d*$/.test(text)
    ? String(BigInt(text) - 1n)
    : text.replace(/[1-9](?=[0.]*$)/, (digit) => String(Number(digit) - 1));
  const isSpent = Number(less) === 0 && isLocal;
  const changed = isSpent ? text.replace(/\d$/, (digit) => String((Number(digit) + 1) % 10 || 8)) : less;
  return { after: typeof value === "string" ? changed : Number(changed) };
}

function otherValue(site: Site): fc.Arbitrary<Edit> | Edit | false {
  const { value, schema } = site;
  if (typeof value === "boolean") return { after: !value };
  const choice = Array.isArray(schema.enum) && schema.enum.find((one) => typeof one === "string" && one !== value);
  if (choice) return { after: choice };
  return lessened(site) || inText(site, /[a-z]/gi, otherLetter) || (isProse(site) && { after: `${site.value}x` });
}

function renamed({ value, schema, marker }: Site): Edit | false {
  if (!isObject(value) || !isObject(schema.propertyNames) || !Array.isArray(schema.propertyNames.examples)) {
    return false;
  }
  const name = schema.propertyNames.examples.find((one) => !Object.hasOwn(value, String(one)));
  const [old] = Object.entries(value).findLast(([, text]) => !String(text).includes(marker)) ?? [];
  if (name === undefined || old === undefined) return false;
  return {
    after: Object.fromEntries(Object.entries(value).map(([one, text]) => [one === old ? String(name) : one, text])),
  };
}

const isOrdinaryNumber = (value: Json): boolean => typeof value === "number" || value instanceof ExactNumber;
const isPlainField = (site: Site): boolean => site.isField && !site.holdsMarker;
const isTextList = (value: Json): value is string[] =>
  Array.isArray(value) && value.length > 1 && value.every((item) => typeof item === "string");

export const sorts: Sort[] = [
  { about: "one character or value changed", places: "every", at: otherValue },
  { about: "one letter in the other case", places: 2, at: (site) => inText(site, /[a-z]/gi, otherCase) },
  {
    about: "one space doubled",
    notIn: ["xml"],
    places: 1,
    at: (site) => inText(site, / /g, () => "  ") || suffixed(site, " x", "  x"),
  },
  {
    about: "a space added at the end",
    notIn: ["xml"],
    places: 1,
    at: (site) => isProse(site) && { after: `${site.value} ` },
  },
  {
    about: "one accented letter for another",
    places: 2,
    at: (site) => inText(site, /[éèê]/g, (letter) => (letter === "é" ? "è" : "é")) || suffixed(site, "é", "è"),
  },
  {
    about: "the last character of a 1 KB text changed",
    places: 1,
    at: (site) => {
      const padding = " and so on".repeat(103).slice(0, Math.max(0, 1023 - Buffer.byteLength(String(site.value))));
      return suffixed(site, `${padding}a`, `${padding}b`);
    },
  },
  {
    about: "the last item left out",
    places: 2,
    keepsItems: true,
    at: ({ value, holdsMarker }) =>
      Array.isArray(value) && value.length > 1 && !holdsMarker && { after: value.slice(0, -1) },
  },
  {
    about: "the last item listed twice",
    places: 2,
    keepsItems: true,
    at: ({ value }) => Array.isArray(value) && value.length > 0 && { after: [...value, ...value.slice(-1)] },
  },
  { about: "the items joined into one", places: 1, at: ({ value }) => isTextList(value) && { after: [value.join()] } },
  {
    about: "the field left out",
    places: 1,
    at: (site) => isPlainField(site) && !Array.isArray(site.value) && { after: undefined },
  },
  { about: "a field under another name", places: 1, at: renamed },
  {
    about: "a number as a string",
    places: 3,
    term: "types",
    at: ({ value }) =>
      isOrdinaryNumber(value)
        ? { after: String(value) }
        : typeof value === "string" && /^[1-9]\d{0,14}$/.test(value) && { after: Number(value) },
  },
  {
    about: "false for 0",
    notIn: ["form", "multipart", "xml"],
    places: 2,
    term: "types",
    at: ({ value }) =>
      typeof value === "boolean" ? { before: false, after: 0 } : isOrdinaryNumber(value) && { before: 0, after: false },
  },
  {
    about: "the next integer past 2^53",
    places: 2,
    term: "bigIntegers",
    isImplied: ({ value, schema }) =>
      typeof value === "bigint" ||
      (schema.maximum === undefined ? schema.format === "int64" : Number(schema.maximum) >= 2 ** 53),
    sameIf: String(2n ** 53n),
    at: ({ value, isLocal }) =>
      isLocal && (Number.isInteger(value) || typeof value === "bigint") && { before: 2n ** 53n + 1n, after: 2n ** 53n },
  },
  {
    about: "null for no field",
    notIn: ["multipart", "xml"],
    places: 3,
    term: "nullAndAbsent",
    at: (site) => isPlainField(site) && { before: undefined, after: null },
  },
];
