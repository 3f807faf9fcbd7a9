import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { follow, nameIn, unroll } from "./refs.ts";

export const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);

/** An operation with what it inherits from its path: the servers, and the parameters through their `$ref`s. */
export function operationAt(document: JsonObject, item: JsonObject, method: string): JsonObject | undefined {
  if (!isObject(item[method])) return undefined;
  const own = follow(document, item[method]);
  const all = [...listOf(item.parameters), ...listOf(own.parameters)].map((one) => follow(document, one));
  const parameters = [...new Map(all.map((one) => [`${one.in} ${one.name}`, one])).values()];
  const servers = [own, item, document].map((one) => listOf(one.servers)).find(({ length }) => length > 0) ?? [];
  return { ...own, parameters, servers };
}

/** An operation's servers, with each variable at its default. A variable that has none is left in its braces. */
export function serverUrls(document: JsonObject, operation: JsonObject): string[] {
  const urls = listOf(operation.servers)
    .filter(isObject)
    .map(({ url = "/", variables }) =>
      String(url).replace(/\{([^{}]+)\}/g, (whole, name) => {
        const variable = follow(document, follow(document, variables)[name]);
        return String(variable.default ?? listOf(variable.enum)[0] ?? whole);
      }),
    );
  return urls.length > 0 ? urls : [`${document.host ? `http://${document.host}` : ""}${document.basePath ?? ""}`];
}

/** The path of a server's URL, with no slash at either end but the first. */
export function basePathOf(url: string): string {
  const path = url.replace(/^([^/]*\/\/[^/]*|[^/]*[{:][^/]*|[^/]+\.[a-z]{2,}(?=\/|$)|\.)/i, "").replace(/[?#].*/s, "");
  return `/${path}`.replace(/^\/+/, "/").replace(/\/+$/, "");
}

/** The operation that serves a call, whose path may fill the `{parameters}` of the document's and start with its base. */
export function findOperation(document: JsonObject, method: string, path: string): JsonObject | undefined {
  const called = path.replace(/\?.*/, "");
  const found = Object.entries(follow(document, document.paths)).flatMap(([template, item]) => {
    const texts = template.split(/\{[^{}]*\}/);
    const escaped = texts.map((text) => text.replace(/[^\w/]/g, "\\$&"));
    const [, base] = new RegExp(`^(.*?)${escaped.join("[^/]+")}$`).exec(called) ?? [];
    const operation =
      base === undefined ? undefined : operationAt(document, follow(document, item), method.toLowerCase());
    const fits = operation && (!base || serverUrls(document, operation).some((url) => basePathOf(url) === base));
    return fits ? [{ operation, known: texts.join("").length + (base?.length ?? 0) }] : [];
  });
  return found.sort((a, b) => b.known - a.known)[0]?.operation;
}

/** The media types that can be written, the best first. */
const ENCODINGS = [
  ["json", /^application\/json\s*(;|$)/i],
  ["json", /[/+]json\s*(;|$)|^application\/x-amz-json/i],
  ["form", /form-urlencoded/i],
  ["multipart", /^multipart\/form-data/i],
  ["xml", /[/+]xml\s*(;|$)/i],
  ["json", /^(application|\*)\/\*$/],
] as const;

export interface BodyHolder {
  /** Has the `schema`, the examples, and a form's `encoding`. */
  holder: JsonObject;
  mediaType: string;
  isRequired: boolean;
  /** Absent if onceproof cannot write the media type. */
  encoding?: (typeof ENCODINGS)[number][0];
}

/** The body of an OpenAPI 2.0 operation, in the shape of 3.0's `content`. */
function contentOf(document: JsonObject, operation: JsonObject): JsonObject {
  const parameters = listOf(operation.parameters).map((one) => follow(document, one));
  const consumes = listOf(operation.consumes ?? document.consumes).map(String);
  const under = (types: string[], usual: string, holder: JsonObject): JsonObject =>
    Object.fromEntries((types.length > 0 ? types : [usual]).map((type) => [type, holder]));
  const whole = parameters.find((one) => one.in === "body");
  if (whole) return under(consumes, "application/json", whole);

  const fields = parameters.filter((one) => one.in === "formData");
  if (fields.length === 0) return {};
  const properties = Object.fromEntries(fields.map(({ name, in: _, required, ...schema }) => [String(name), schema]));
  const required = fields.filter((one) => one.required).map(({ name }) => String(name));
  const encoding = Object.fromEntries(
    fields.map(({ name, collectionFormat: format = "csv" }) => [
      String(name),
      { style: format === "csv" || format === "multi" ? "form" : format, explode: format === "multi" },
    ]),
  );
  const usual = fields.some(({ type }) => type === "file")
    ? "multipart/form-data"
    : "application/x-www-form-urlencoded";
  const forms = consumes.filter((type) => type.includes("form"));
  return under(forms, usual, { schema: { type: "object", properties, required }, encoding });
}

/** The object that describes an operation's body, in OpenAPI 2.0, 3.0 or 3.1. */
export function bodyHolder(document: JsonObject, operation: JsonObject): BodyHolder | undefined {
  const content = operation.requestBody
    ? follow(document, follow(document, operation.requestBody).content)
    : contentOf(document, operation);
  const types = Object.keys(content);
  const [encoding, pattern] = ENCODINGS.find(([, one]) => types.some((type) => one.test(type))) ?? [];
  const mediaType = types.find((type) => pattern?.test(type) ?? true);
  if (mediaType === undefined) return undefined;
  const holder = follow(document, content[mediaType]);
  const isRequired = (follow(document, operation.requestBody).required ?? holder.required) === true;
  return { holder, mediaType, isRequired, encoding };
}

/** The name of an XML body's outermost element, which is the one field of the body in a config. */
export function xmlRoot(document: JsonObject, { holder: { schema } }: BodyHolder): string {
  const { name } = follow(document, follow(document, schema).xml);
  return String(name ?? (isObject(schema) && typeof schema.$ref === "string" ? nameIn(schema.$ref) : "request"));
}

export function bodySchema(document: JsonObject, operation: JsonObject): JsonObject | undefined {
  const body = bodyHolder(document, operation);
  const schema = body?.encoding && body.holder.schema !== undefined ? unroll(document, body.holder.schema) : undefined;
  if (!isObject(schema)) return undefined;
  if (body?.encoding !== "xml") return schema;
  const root = xmlRoot(document, body);
  return { type: "object", required: [root], properties: { [root]: schema } };
}
