import { type Body, type Json, mapScalars } from "../../base/json.ts";
import { isRawNumber, parseJson, writeJson } from "../../base/json-text.ts";
import { qs, xml } from "../../base/on-demand.ts";
import { type Encoding, encodingOf, type Media } from "../../spec/operation.ts";
import { tolerances } from "../config/tolerances.ts";
import { withBoundary, writeMultipart } from "./multipart.ts";

function parseXml(text: string): Json | undefined {
  if (!/^\s*<(?!!doctype html|html)/i.test(text)) return undefined;
  try {
    const options = { ignoreAttributes: false, attributeNamePrefix: "", removeNSPrefix: true, ignoreDeclaration: true };
    return new (xml().XMLParser)({ ...options, parseTagValue: false, processEntities: false }).parse(text, true);
  } catch {
    return undefined;
  }
}

/** A body as JSON or XML, or as one string if it is neither, or is too large or too deep to be walked in bounded time. */
export function readValue(text: string, parseJsonText: typeof parseJson = parseJson): Json {
  let [values, depth] = [0, 0];
  for (const [token] of text.matchAll(/[[\]{},<]/g)) {
    depth += "[{".includes(token) ? 1 : "]}".includes(token) ? -1 : 0;
    if (++values > tolerances.replyValues || depth > tolerances.replyDepth) return text;
  }
  return parseJsonText(text) ?? parseXml(text) ?? text;
}

/** A text less its ids, times and markers, which all have a digit in them. */
export const wordingOf = (text: string): string =>
  text.slice(0, 4000).replace(/[\w-]+/g, (word) => (/\d/.test(word) ? "#" : word));

/** Returns a copy of `body` for the form and XML writers, which take an `ExactNumber` for an object. */
const stringifyRawNumbers = (body: Body): Json =>
  mapScalars(body, (scalar) => (isRawNumber(scalar) ? String(scalar) : scalar));

function writeForm(body: Body, { lists = "indices" }: Media): string {
  const form = qs().stringify(stringifyRawNumbers(body), { encodeValuesOnly: true, arrayFormat: lists });
  // A server decodes before it splits, so an escaped comma would only seem to make another body.
  return lists === "comma" ? form.replaceAll("%2C", ",") : form;
}

function writeXml(body: Body): string {
  const options = { ignoreAttributes: false, attributeNamePrefix: "@", suppressBooleanAttributes: false };
  return `<?xml version="1.0" encoding="UTF-8"?>${new (xml().XMLBuilder)(options).build(stringifyRawNumbers(body))}`;
}

const WRITERS: Record<Encoding, { type: string; write(body: Body, media: Media): string }> = {
  json: { type: "application/json", write: writeJson },
  form: { type: "application/x-www-form-urlencoded", write: writeForm },
  multipart: {
    type: "multipart/form-data",
    write: (body, media) =>
      writeMultipart(Object.entries(body), contentTypeOf(media), (field) => writeForm(field, media)),
  },
  xml: { type: "application/xml", write: writeXml },
};

export const writeBody = (body: Body, media: Media): string => WRITERS[encodingOf(media)].write(body, media);

export function contentTypeOf(media: Media): string {
  const encoding = encodingOf(media);
  const type = media.contentType ?? WRITERS[encoding].type;
  return encoding === "multipart" ? withBoundary(type) : type;
}
