import fc from "fast-check";
import { sample } from "openapi-sampler";
import type { Json, JsonObject } from "../../base/json.ts";
import { snake } from "./names.ts";

const MAX_LENGTH = 10_000;

/** Values that a server is likelier to take than "string", by how a field's name ends. */
const BY_NAME: [RegExp, string][] = [
  [/currency(_code)?$/, "USD"],
  [/country(_code)?$/, "US"],
  [/email(_address)?$/, "user@example.com"],
  [/(url|uri)$/, "https://example.com/"],
  [/phone(_number)?$/, "+15555550100"],
  [/(amount|price|quantity)$/, "1"],
];
const BY_FORMAT = new Map([
  ["byte", "dGVzdA=="],
  ["duration", "PT1H"],
  ["time", "14:15:22Z"],
  ["url", "https://example.com/"],
  ["decimal", "1.00"],
  ["int32", "1"],
  ["int64", "1"],
]);

export function compiled(pattern: string): RegExp | undefined {
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(pattern, flags);
    } catch {
      // Many published patterns are valid only without the Unicode flag, and some only in another language.
    }
  }
  return undefined;
}

/** Texts that are likely to match a pattern, the plainest first, and the same each time. */
function matching(pattern: string): string[] {
  // fast-check refuses lookarounds and word boundaries. What it makes without them is checked against the whole.
  const simple = pattern.replace(/\(\?<?[=!](?:\\.|\([^()]*\)|[^()\\])*\)|(?<!\\)\\b/g, "").replace(/\(\?<\w+>/g, "(");
  const oddness = (text: string): number =>
    text.replace(/[a-z\d]/gi, "").length + 99 * text.replace(/[!-~]/g, "").length;
  try {
    const regex = new RegExp(`^(?:${simple})$`, /\\p\{/i.test(simple) ? "u" : "");
    return (["small", "medium"] as const).flatMap((size) =>
      fc
        .sample(fc.stringMatching(regex, { size }), { seed: 1, numRuns: 100, unbiased: true })
        .filter(Boolean)
        .sort((a, b) => oddness(a) - oddness(b)),
    );
  } catch {
    return [];
  }
}

function* texts({ format, pattern, minLength, maxLength }: JsonObject, name: string): Generator<string> {
  const least = Math.min(Number(minLength ?? 0), MAX_LENGTH);
  const sized = (text: string): string => text.padEnd(least, text).slice(0, Number(maxLength ?? MAX_LENGTH));
  const formatted = BY_FORMAT.get(String(format)) ?? String(sample({ type: "string", format: String(format) }));
  const plain = [
    ...(formatted === "string" ? [] : [formatted]),
    ...BY_NAME.filter(([ending]) => ending.test(snake(name))).map(([, text]) => text),
    ...["string", "1", "A"].map(sized),
  ];
  const regex = typeof pattern === "string" ? compiled(pattern) : undefined;
  const matches = (text: string): boolean => regex?.test(text) ?? true;
  yield* plain.filter(matches);
  if (regex) yield* matching(String(pattern)).flatMap((text) => [text, sized(text)].filter(matches));
  yield sized("string");
}

/** Above zero if that is allowed, since few servers take an amount of none. */
function numbers(shape: JsonObject, name: string): number[] {
  const low = Number(shape.exclusiveMinimum ?? shape.minimum ?? 0);
  const high = Number(shape.exclusiveMaximum ?? shape.maximum ?? low + 2);
  const step = Number(shape.multipleOf ?? 1);
  const near = (bound: number): number[] =>
    [0, 1, -1].map((steps) => Number(((Math.floor(bound / step) + steps) * step).toPrecision(15)));
  const usual = /amount$/i.test(name) && low === 0 ? [100, 1] : [1];
  return [...usual, step, ...near(low), ...near(high), (low + high) / 2, low].filter(Number.isFinite);
}

/** Values to try for a shape that is no object and no list. There is always one. */
export function scalarsFor(shape: JsonObject, type: string, name: string): Iterable<Json> {
  if (type === "integer" || type === "number") return numbers(shape, name);
  if (type === "boolean") return [false, true];
  return type === "null" ? [null] : texts(shape, name);
}
