import type { IncomingMessage } from "node:http";
import { isObject, type Json } from "../../base/json.ts";
import { parseJson } from "../../base/json-text.ts";
import { qs } from "../../base/on-demand.ts";
import { tolerances } from "../config/tolerances.ts";
import { readValue } from "../http/body.ts";
import { readBody } from "../http/read-body.ts";

/** A request of an SDK, whatever its wire format. */
export interface SdkRequest {
  method: string;
  /** The path and the query. */
  url: string;
  path: string;
  headers: Record<string, string>;
  /** The body, unpacked. */
  text: string;
  query: Json;
  /** What the body says, without what may differ between two writings of it: field order, a multipart boundary. */
  body: Json;
}

/** A field of a form may hold a JSON document. */
function opened(value: Json): Json {
  if (typeof value === "string") return /^\s*[{[]/.test(value) ? readValue(value) : value;
  if (Array.isArray(value)) return value.map(opened);
  return isObject(value) ? Object.fromEntries(Object.entries(value).map(([name, one]) => [name, opened(one)])) : value;
}

const readForm = (text: string): Json =>
  opened(qs().parse(text, { depth: 20, parameterLimit: tolerances.replyValues }) as Json);

async function readMultipart(text: string, type: string): Promise<Json> {
  try {
    const form = new URLSearchParams();
    for (const [name, part] of await new Response(text, { headers: { "content-type": type } }).formData()) {
      form.append(name, typeof part === "string" ? part : await part.text());
    }
    return readForm(form.toString());
  } catch {
    const boundary = /boundary="?([^";]+)/i.exec(type)?.[1];
    return boundary ? text.replaceAll(boundary, "") : text;
  }
}

async function structureOf(text: string, type: string): Promise<Json> {
  if (/^multipart\//i.test(type)) return readMultipart(text, type);
  // Some clients call every body a form, so JSON and XML are tried first.
  const value = readValue(text);
  if (typeof value !== "string" || text === "") return value;
  if (/urlencoded/i.test(type) || /^[\w.%[\]-]+=\S*$/.test(text)) return readForm(text);
  return /json/i.test(type) ? text.split("\n").map((line) => parseJson(line) ?? line) : text;
}

/** Gives nothing for a request that did not arrive whole, since no server would act on it. */
export async function readRequest(message: IncomingMessage): Promise<SdkRequest | undefined> {
  const { method = "", url = "" } = message;
  const headers = Object.fromEntries(Object.entries(message.headers).map(([name, value]) => [name, String(value)]));
  const text = await readBody(message, headers["content-encoding"], tolerances.sdk.bodyBytes).catch(() => "");
  if (!message.complete) return undefined;
  const [path = "", query = ""] = url.split(/\?(.*)/s);
  const body = await structureOf(text, headers["content-type"] ?? "");
  return { method, url, path, headers, text, query: readForm(query), body };
}
