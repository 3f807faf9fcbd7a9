import { unescape as percentDecode } from "node:querystring";
// The package's index would also load a YAML parser and an HTTP client at every start.
import $Refs from "@apidevtools/json-schema-ref-parser/dist/lib/refs.js";
import { isObject, type Json, type JsonObject } from "../base/json.ts";

const MAX_DEPTH = 10;
const COMBINERS = ["allOf", "anyOf", "oneOf"];
const ANNOTATION = /^(description|summary|title|examples?|default|deprecated|readOnly|writeOnly|xml|x-.*)$/;
const LOCAL_ONLY = {
  continueOnError: true,
  resolve: { external: false },
  dereference: { mergeKeys: false, maxDepth: Infinity },
};

const known = new WeakMap<JsonObject, Map<string, JsonObject>>();

function remembered(document: JsonObject, name: string, make: () => JsonObject): JsonObject {
  const done = known.get(document) ?? new Map<string, JsonObject>();
  known.set(document, done);
  if (!done.has(name)) done.set(name, make());
  return done.get(name) as JsonObject;
}

/** What a local `$ref` leads to, if anything. */
export function lookUp(document: JsonObject, $ref: string): unknown {
  const refs = new $Refs();
  refs._add("/").value = document;
  try {
    return refs.get($ref, LOCAL_ONLY) ?? undefined;
  } catch {
    return undefined;
  }
}

function targetOf(document: JsonObject, $ref: string): JsonObject {
  return remembered(document, $ref, () => {
    const target = lookUp(document, $ref);
    return isObject(target) ? target : {};
  });
}

/** The last step of a `$ref`, which is a component's name. */
export const nameIn = ($ref: string): string =>
  percentDecode($ref.replace(/.*\//, "")).replaceAll("~1", "/").replaceAll("~0", "~");

/** The object at a place in a document, through local `$ref`s. A broken or remote `$ref` reads as empty. */
export function follow(document: JsonObject, value: Json | undefined): JsonObject {
  if (!isObject(value)) return {};
  if (typeof value.$ref !== "string") return value;
  const { $ref, ...fields }: JsonObject = {
    ...(value.$ref.startsWith("#/") && targetOf(document, value.$ref)),
    ...value,
  };
  return fields;
}

/** Before OpenAPI 3.1, `exclusiveMinimum` is a flag on `minimum`. The validator would read `true` as 1. */
function withNumericBounds(schema: JsonObject): JsonObject {
  const { exclusiveMinimum: low, exclusiveMaximum: high, ...rest } = schema;
  if (typeof low !== "boolean" && typeof high !== "boolean") return schema;
  if (low && rest.minimum !== undefined) rest.exclusiveMinimum = rest.minimum;
  if (high && rest.maximum !== undefined) rest.exclusiveMaximum = rest.maximum;
  return rest;
}

/** The schema at a `$ref`, with its own `$ref` kept: `follow` would let its `required` replace that of its base. */
function schemaAt(document: JsonObject, $ref: string): JsonObject {
  const own = $ref.startsWith("#/") && targetOf(document, $ref.replace(/\/[^/]*$/, ""))[nameIn($ref)];
  return isObject(own) ? own : follow(document, { $ref });
}

/** `nullable` is how OpenAPI 3.0 adds null to a type, and 2.0 has a type of its own for files. */
function withPlainType(schema: JsonObject): JsonObject {
  if (schema.type === "file") return { ...schema, type: "string", format: "binary" };
  return schema.nullable === true && typeof schema.type === "string"
    ? { ...schema, type: [schema.type, "null"] }
    : schema;
}

/** A discriminator names its alternatives by their `$ref`s, which are about to go. `tags` has those names in order. */
function withTags(schema: JsonObject): JsonObject {
  const { discriminator, oneOf = schema.anyOf } = schema;
  if (!isObject(discriminator) || !Array.isArray(oneOf)) return schema;
  const mapping = Object.entries(isObject(discriminator.mapping) ? discriminator.mapping : {});
  const tags = oneOf
    .map((one) => (isObject(one) && typeof one.$ref === "string" ? nameIn(one.$ref) : null))
    .map((name) => mapping.find(([, to]) => nameIn(String(to)) === name?.replace(/.*:/, ""))?.[0] ?? name);
  return { ...schema, discriminator: { ...discriminator, tags } };
}

const partsOf = ({ allOf }: JsonObject): JsonObject[] => (Array.isArray(allOf) ? allOf.filter(isObject) : []);
const isReadOnly = (schema: Json): boolean =>
  isObject(schema) && (schema.readOnly === true || partsOf(schema).some(isReadOnly));

function readOnlyFields(schema: JsonObject): Json[] {
  const own = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return [
    ...own.filter(([, field]) => isReadOnly(field)).map(([name]) => name),
    ...partsOf(schema).flatMap(readOnlyFields),
  ];
}

/** A field that is both required and read-only is required only of replies. */
function asRequested(schema: JsonObject, spared: Json[] = readOnlyFields(schema)): JsonObject {
  if (spared.length === 0) return schema;
  return {
    ...schema,
    ...(Array.isArray(schema.required) && { required: schema.required.filter((name) => !spared.includes(name)) }),
    ...(Array.isArray(schema.allOf) && { allOf: partsOf(schema).map((part) => asRequested(part, spared)) }),
  };
}

/**
 * A request's schema in the dialect of OpenAPI 3.1, with no `$ref` and no circle, since neither the validator nor the
 * sampler ends on a circle through `allOf` or `oneOf`. It allows anything past a depth, and where a `$ref` is among
 * those `applied` to this value already.
 */
export function unroll(document: JsonObject, value: Json, depth: number = 0, applied: string[] = []): Json {
  if (Array.isArray(value)) return value.map((item) => unroll(document, item, depth, applied));
  if (!isObject(value)) return value;
  const { $ref, ...siblings } = value;
  if (typeof $ref !== "string") {
    const entries = Object.entries(withTags(withPlainType(withNumericBounds(value)))).map(([name, child]) => [
      name,
      unroll(document, child, depth, COMBINERS.includes(name) ? applied : []),
    ]);
    return asRequested(Object.fromEntries(entries));
  }
  if (depth === MAX_DEPTH || applied.includes($ref)) return {};
  const make = (): JsonObject =>
    unroll(document, schemaAt(document, $ref), depth + 1, [...applied, $ref]) as JsonObject;
  const target = remembered(document, `${depth} ${applied} ${$ref}`, make);

  // Before 3.1, what stands beside a `$ref` constrains nothing.
  const isOld = /^(2|3(\.0|$))/.test(String(document.openapi ?? document.swagger));
  const names = Object.keys(siblings);
  if (names.length === 0) return target;
  if (isOld)
    return { ...target, ...(typeof siblings.description === "string" && { description: siblings.description }) };
  const own = unroll(document, siblings, depth, applied) as JsonObject;
  if (names.every((name) => ANNOTATION.test(name))) return { ...target, ...own };
  return asRequested({ ...own, allOf: [target, ...partsOf(own)] });
}
