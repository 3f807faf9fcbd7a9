import { ExactNumber } from "../../base/exact-number.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { listOf } from "../../spec/openapi.ts";
import { scalarsFor } from "./scalars.ts";
import { fits, own, propertiesOf, shapeOf, shapesOf } from "./shapes.ts";
import { plain } from "./text.ts";

const MAX_TRIES = 500;
const MAX_ITEMS = 100;

export function typeOf(shape: JsonObject): string | undefined {
  const types = [shape.type ?? []].flat().map(String);
  if (types.length > 0) return types.find((type) => type !== "null") ?? "null";
  if (shape.properties ?? shape.additionalProperties ?? listOf(shape.required)[0]) return "object";
  if (shape.items ?? shape.prefixItems) return "array";
  return (shape.minimum ?? shape.maximum ?? shape.exclusiveMinimum) === undefined ? undefined : "number";
}

function objectFor(shape: JsonObject, given: JsonObject, extra: string[] = []): JsonObject {
  const properties = propertiesOf(shape);
  const isOpen = shape.additionalProperties ?? shape.patternProperties ?? Object.keys(properties).length === 0;
  const kept = Object.keys(given).filter((name) => isOpen || Object.hasOwn(properties, name));
  const names = [...kept, ...listOf(shape.required).map(String), ...extra];
  const needs = isObject(shape.dependentRequired) ? shape.dependentRequired : {};
  const all = new Set([...names, ...names.flatMap((name) => listOf(own(needs, name)).map(String))]);
  return Object.fromEntries(
    [...all]
      .filter((name) => shapeOf(own(properties, name)).readOnly !== true)
      .map((name) => [name, sampleOf(own(properties, name) ?? shape.additionalProperties, name, own(given, name))]),
  );
}

function listFor(shape: JsonObject, name: string, given: Json[]): Json[] {
  const firsts = listOf(shape.prefixItems ?? shape.items);
  const rest = shape.contains ? { allOf: [shape.items ?? {}, shape.contains] } : shape.items;
  const wanted = Math.max(given.length, firsts.length, Number(shape.minItems ?? 0), rest ? 1 : 0);
  const items: Json[] = [];
  for (let at = 0; at < Math.min(wanted, Number(shape.maxItems ?? MAX_ITEMS), MAX_ITEMS); at++) {
    const item = sampleOf(firsts[at] ?? rest, name, given[at]);
    const other = typeof item === "number" ? item + at : typeof item === "string" ? `${item}${at}` : item;
    const isRepeat = shape.uniqueItems === true && items.includes(item);
    items.push(isRepeat ? sampleOf({ allOf: [rest ?? {}], not: { enum: [...items] } }, name, other) : item);
  }
  return items;
}

/** A value of the document's, less what is read-only or not in the shape, and with what it lacks. */
function mended(shape: JsonObject, name: string, given: Json): Json[] {
  const type = typeOf(shape);
  if (Array.isArray(given)) return (type ?? "array") === "array" ? [listFor(shape, name, given)] : [];
  if (isObject(given)) return (type ?? "object") === "object" ? [objectFor(shape, given)] : [];
  if (typeof given === "string") return [plain(given)];
  // Many servers refuse 10.0 for an integer.
  if (type === "integer" && given instanceof ExactNumber) return [Number(given)];
  return type === "string" && given !== null ? [String(given)] : [given];
}

function* candidates(schema: Json | undefined, name: string, given: Json | undefined): Generator<Json> {
  const shapes = shapesOf(schema).toSorted((a, b) => Number(a.type === "null") - Number(b.type === "null"));
  if (given !== undefined) {
    const knows = (shape: JsonObject): number =>
      Object.keys(isObject(given) ? given : {}).filter((field) => field in propertiesOf(shape)).length;
    const ranked = shapes.map((shape) => ({
      shape,
      rank: knows(shape) + (shapes.length > 1 && fits(shape, given) ? 1000 : 0),
    }));
    for (const { shape } of ranked.sort((a, b) => b.rank - a.rank)) yield* mended(shape, name, given);
  }
  for (const shape of shapes) {
    const stated = [
      shape.const,
      shape.example,
      ...listOf(shape.examples),
      shape.default || undefined,
      ...listOf(shape.enum),
    ];
    for (const value of stated) if (value !== undefined && value !== null) yield* mended(shape, name, value);
    const type = typeOf(shape) ?? "string";
    if (type === "object") yield objectFor(shape, {});
    else if (type === "array") yield listFor(shape, name, []);
    else yield* scalarsFor(shape, type, name);
  }
  // The required fields alone may fit several alternatives of a `oneOf`, or be fewer than `minProperties`.
  for (const shape of shapes.filter((one) => typeOf(one) === "object")) {
    const optional = Object.keys(propertiesOf(shape));
    const least = Number(shape.minProperties ?? 0);
    if (least > 0) yield objectFor(shape, {}, optional.length > 0 ? optional.slice(0, least) : ["key"]);
    for (const field of optional.slice(0, 8)) yield objectFor(shape, {}, [field]);
  }
}

const made = new WeakMap<JsonObject, Json>();

/** A value that fits a schema, as near to a `given` one as it can be. If none is found, the first that was tried. */
export function sampleOf(schema: Json | undefined, name: string = "", given?: Json): Json {
  const isShared = isObject(schema) && given === undefined;
  if (isShared && made.has(schema)) return made.get(schema) as Json;
  const tried: Json[] = [];
  let fitting: Json | undefined;
  for (const value of candidates(schema, name, given)) {
    if (fits(schema, value)) fitting = value;
    if (fitting !== undefined || tried.push(value) === MAX_TRIES) break;
  }
  const value = fitting === undefined ? (tried[0] ?? null) : fitting;
  // Without this, a schema that nothing fits is tried again for each alternative of all that holds it.
  if (isShared && typeof value === "object") made.set(schema, value);
  return value;
}

/** A copy of a value with one place set, and with the least that the schema asks of what holds that place. */
export function withValue(schema: Json | undefined, holder: Json | undefined, pointer: string, value: Json): Json {
  const [, first, ...rest] = pointer.split("/");
  if (first === undefined) return value;
  const step = first.replaceAll("~1", "/").replaceAll("~0", "~");
  const parent = holder ?? sampleOf(schema);
  const [shape, inner] = [shapeOf(schema, parent), ["", ...rest].join("/")];
  if (Array.isArray(parent)) return [withValue(shape.items, parent[0], inner, value), ...parent.slice(1)];
  const fields = isObject(parent) ? parent : {};
  return { ...fields, [step]: withValue(own(propertiesOf(shape), step), own(fields, step), inner, value) };
}
