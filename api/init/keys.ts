import type { JsonObject } from "../../base/json.ts";
import { contractSchema } from "../../spec/contract.ts";
import { headerName } from "../../spec/fields.ts";
import { bodySchema } from "../../spec/openapi.ts";
import { uuidOf } from "../../spec/template.ts";
import { snake } from "./names.ts";
import { type Described, schemaOf } from "./operations.ts";
import { compiled } from "./scalars.ts";
import { fieldsOf, shapeOf, shapesOf } from "./shapes.ts";

/** Where an operation takes its key, and what the document says about the key. */
export interface KeyPlace {
  header?: string;
  /** A JSON pointer into the body. */
  field?: string;
  query?: string;
  /** The name of a path parameter. */
  path?: string;
  schema: JsonObject;
  isRequired: boolean;
  /** Its name alone does not say that it is a key. */
  isGuess: boolean;
}

const CARRIERS = ["header", "field", "query", "path"] as const;

type Candidate = Pick<KeyPlace, "schema" | "isRequired"> & { where: string; name: string; at: string; about: string };

const CERTAIN = /idempoten(cy|t|ce)(_?(key|token|id|uuid|request_id))?$|^(pay_?pal|repeatability)_request_id$/;
const USUAL = /^(x_)?(amzn?_)?(client_)?(request_?(id|token|key)|client_?token|txn_?id)$|dedup\w*_(id|key|token)$/;
const POSSIBLE =
  /(request|transaction|txn|client|operation|unique|correlation)_\w*(id|key|token|reference)$|^(nonce|token|uu?id)$/;
const SAYS_SO = /idempoten/i;
const HINTS = /idempoten|de-?dup|duplicate|\bretr(y|ies|ied)\b|retransmi|only once|unique \w+ for this request/i;

function isLikely({ where, name, about }: Candidate, { method, path }: Described): boolean {
  const word = snake(name);
  if (where === "path") {
    const isLast = method === "PUT" && path.endsWith(`{${name}}`);
    return isLast && (/^txn_?id$/.test(word) || ((USUAL.test(word) || POSSIBLE.test(word)) && HINTS.test(about)));
  }
  // A request id in a header is nearly always for tracing.
  if (where === "header") return (USUAL.test(word) || POSSIBLE.test(word)) && SAYS_SO.test(about);
  if (USUAL.test(word)) return HINTS.test(about) || (where === "query" && about === "");
  return POSSIBLE.test(word) && SAYS_SO.test(about);
}

function candidatesOf({ document, definition, parameters }: Described): Candidate[] {
  const named = parameters
    .filter(
      (one) =>
        one.in === "query" || one.in === "path" || (one.in === "header" && headerName.safeParse(one.name).success),
    )
    .map((one) => {
      const [name, schema] = [String(one.name), shapeOf(schemaOf(document, one))];
      const about = String(one.description ?? schema.description ?? "");
      return { where: String(one.in), name, at: name, about, schema, isRequired: one.required === true };
    });
  const fields = fieldsOf(shapesOf(bodySchema(document, definition))[0], undefined, 3)
    .filter(({ shape, pointer }) => shape.readOnly !== true && !pointer.endsWith("/0"))
    .map(({ name, pointer: at, shape: schema, isRequired }) => {
      return { where: "field", name, at, about: String(schema.description ?? ""), schema, isRequired };
    });
  return [...named, ...fields].filter(
    ({ schema }) => !schema.enum && [schema.type ?? "string"].flat().includes("string"),
  );
}

export function keyPlaceOf(operation: Described): KeyPlace | undefined {
  const candidates = candidatesOf(operation);
  const certain = candidates.filter(({ name }) => CERTAIN.test(snake(name)));
  const all = certain.length > 0 ? certain : candidates.filter((one) => isLikely(one, operation)).slice(0, 1);
  const found = CARRIERS.flatMap((carrier) => all.find(({ where }) => where === carrier) ?? []);
  // Keys in the items of a batch are the items' own, where the call has one too.
  const used = found.filter(({ at }, index) => index === 0 || !at.includes("/0/"));
  const [first] = used;
  if (!first) return undefined;
  const carriers = Object.fromEntries(used.map(({ where, at }) => [where, at]));
  return { ...carriers, schema: first.schema, isRequired: first.isRequired, isGuess: certain.length === 0 };
}

export function carriersIn({ header, field, query, path }: KeyPlace): string {
  const all = [
    header && `header ${header}`,
    field && `body field ${field.slice(1)}`,
    query && `query parameter ${query}`,
    path && `path parameter ${path}`,
  ];
  return all.filter(Boolean).join(", ");
}

/** The placeholder of a key in the path, which must not be one that a run fills in itself. */
export const keyPlaceholder = (name: string): string =>
  name.replace(/\W/g, "_").replace(/^(id|key|uuid|text|marker)$/, "$1_key");

/** The key's terms that differ from the generic contract's, less any that could not be tested. */
export function keyTerms({ header, field, query, path, schema, isRequired }: KeyPlace): JsonObject {
  const [, characters, least, most] =
    /^\^\[([^\]^][^\]]*)\](?:[+*]|\{(\d+),(\d+)\})\$$/.exec(String(schema.pattern)) ?? [];
  const isUuid =
    /\{8\}-.*\{12\}/.test(String(schema.pattern)) || /must be a (valid )?UUID/i.test(String(schema.description));
  const limits = Object.entries({
    minLength: schema.minLength ?? (least && Number(least)),
    maxLength: schema.maxLength ?? (most && Number(most)),
    characters,
    format: isUuid ? "uuid" : schema.format,
  }).filter(
    ([name, value]) =>
      value !== undefined && contractSchema.safeParse({ name, key: { header: "K", [name]: value } }).success,
  );
  return {
    header: header ?? null,
    ...(field && { field: field.lastIndexOf("/") === 0 && !field.includes("~") ? field.slice(1) : field }),
    ...(query && { query }),
    ...(path && { path: keyPlaceholder(path) }),
    ...(Object.fromEntries(limits) as JsonObject),
    // Without its key, such a path is another path.
    ...(isRequired && !path && { missing: { status: "4xx" } }),
  };
}

/** The keys that a run makes under these terms fit the key's schema. */
export function takesOurKeys({ schema: { pattern = "", maxLength } }: KeyPlace, terms: JsonObject): boolean {
  const ordinary = "k0"
    .repeat(16)
    .padEnd(Number(terms.minLength ?? 0), "k")
    .slice(0, Number(terms.maxLength ?? Infinity));
  const key = terms.format ? uuidOf("") : ordinary;
  const matches = terms.characters !== undefined || compiled(String(pattern))?.test(key) !== false;
  return matches && key.length <= Number(maxLength ?? Infinity);
}
