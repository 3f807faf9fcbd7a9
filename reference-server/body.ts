import { parse as parseLossless } from "lossless-json";
import { isObject, type JsonObject } from "../base/json.ts";
import { qs, xml } from "../base/on-demand.ts";
import type { Encoding } from "../spec/operation.ts";
import { Refusal } from "./http.ts";
import { formOf } from "./multipart.ts";

export const MAX_BODY_BYTES = 1024 * 1024;
export const MAX_DEPTH = 32;

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth > MAX_DEPTH || Object.values(value).some((child) => isTooDeep(child, depth + 1));
}

function parseJson(text: string): unknown {
  const body: unknown = JSON.parse(text);
  // JSON.parse rounds integers past 2^53, which would make two different bodies equal.
  if (!/[:,[]\s*-?\d{16}/.test(text) || isTooDeep(body, 1)) return body;
  return parseLossless(text, null, (digits) => (/^-?\d{16,}$/.test(digits) ? BigInt(digits) : Number(digits)));
}

const parseForm = (text: string): unknown => qs().parse(text, { depth: MAX_DEPTH, parameterLimit: Infinity });

const XML = {
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  ignoreDeclaration: true,
  parseTagValue: false,
  trimValues: false,
};

const PARSERS: Record<Encoding, { name: string; parse(text: string): unknown }> = {
  json: { name: "JSON", parse: parseJson },
  form: { name: "form data", parse: parseForm },
  multipart: { name: "multipart", parse: (text) => parseForm(formOf(text)) },
  xml: { name: "XML", parse: (text) => new (xml().XMLParser)(XML).parse(text, true) },
};

export function parseBody(text: string, encoding: Encoding = "json"): JsonObject {
  let body: unknown;
  try {
    body = PARSERS[encoding].parse(text);
  } catch {
    throw new Refusal({ status: 400, text: `The body is not valid ${PARSERS[encoding].name}.` });
  }
  if (!isObject(body)) throw new Refusal({ status: 400, text: "The body is not an object." });
  if (isTooDeep(body, 1)) throw new Refusal({ status: 400, text: `The body is nested more than ${MAX_DEPTH} deep.` });
  return body;
}
