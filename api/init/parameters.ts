import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import { headerName } from "../../spec/fields.ts";
import { listOf } from "../../spec/openapi.ts";
import { type Described, examplesOf, schemaOf, type Warn } from "./operations.ts";
import { sampleOf } from "./sample.ts";
import { shapeOf } from "./shapes.ts";
import { plain } from "./text.ts";

const SEPARATORS = new Map([
  ["spaceDelimited", " "],
  ["ssv", " "],
  ["pipeDelimited", "|"],
  ["pipes", "|"],
  ["tsv", "\t"],
]);

/** Percent-encodes any text, also half of a surrogate pair. */
export const encoded = (text: string): string => encodeURIComponent(text.replace(/\p{Cs}/gu, ""));

export function parameterValue(document: JsonObject, parameter: JsonObject): Json {
  return sampleOf(schemaOf(document, parameter), String(parameter.name), examplesOf(document, parameter)[0]);
}

/** The names and texts that a parameter is sent as, by its style. */
function pairsOf(document: JsonObject, parameter: JsonObject): [string, string][] {
  const [name, value] = [String(parameter.name), parameterValue(document, parameter)];
  if (parameter.content && typeof value === "object") return [[name, writeJson(value)]];
  const { style = "form", collectionFormat } = parameter;
  const isExploded =
    parameter.in === "query" &&
    (document.swagger ? collectionFormat === "multi" : (parameter.explode ?? style === "form"));
  if (isObject(value) && (isExploded || style === "deepObject")) {
    return Object.entries(value).map(([field, one]) => [
      style === "deepObject" ? `${name}[${field}]` : field,
      String(one),
    ]);
  }
  const items = (isObject(value) ? Object.entries(value).flat() : [value].flat()).map(String);
  if (isExploded) return items.map((item) => [name, item]);
  return [[name, items.join(SEPARATORS.get(String(collectionFormat ?? style)) ?? ",")]];
}

export interface RequiredParameters {
  /** Each as `name=value`, encoded. */
  query: string[];
  cookies: string[];
  headers: Record<string, string>;
}

/** The parameters that an operation requires outside its path, less those `taken`, which are given as "header name". */
export function requiredParameters(
  { document, parameters }: Described,
  taken: string[],
  warn: Warn,
): RequiredParameters {
  const skipped = ["header content-type", "header accept", "header content-length", "header host", ...taken];
  const wanted = parameters.filter(
    (one) =>
      one.required === true &&
      /^(query|header|cookie)$/.test(String(one.in)) &&
      !skipped.some((name) => name.toLowerCase() === `${one.in} ${one.name}`.toLowerCase()),
  );
  for (const one of wanted) {
    const shape = shapeOf(schemaOf(document, one));
    const stated = [
      ...examplesOf(document, one),
      ...examplesOf(document, shape),
      shape.default,
      shape.const,
      ...listOf(shape.enum),
    ];
    if (stated.every((value) => value === undefined))
      warn(`The value of the required ${one.in} parameter ${one.name} is made up.`);
  }
  const pairs = (where: string): [string, string][] =>
    wanted.filter((one) => one.in === where).flatMap((one) => pairsOf(document, one));
  const written = (where: string): string[] => pairs(where).map((pair) => pair.map(encoded).join("="));
  const headers = pairs("header").flatMap(([name, value]) => {
    if (headerName.safeParse(name).success) return [[name, plain(value.replace(/[^ -~]/g, ""))]];
    warn(`The required header "${name}" is left out, since that is not a header name.`);
    return [];
  });
  return { query: written("query"), cookies: written("cookie"), headers: Object.fromEntries(headers) };
}
