import { isObject, type Json, type JsonObject, pointerTo } from "../../base/json.ts";
import { listOf } from "../../spec/openapi.ts";
import { schemaErrors } from "../../spec/schema.ts";

const MAX_SHAPES = 100;
const MAX_FIELDS = 3000;

export const propertiesOf = ({ properties }: JsonObject): JsonObject => (isObject(properties) ? properties : {});

/** A value fits a schema, as far as the validator can tell. */
export const fits = (schema: Json | undefined, value: Json): boolean =>
  isObject(schema) ? !schemaErrors(schema, value as JsonObject)?.length : schema !== false;

/** The value of a keyword that two schemas for one value both have. */
function joined(keyword: string, a: Json, b: Json): Json {
  if (keyword === "required" || keyword === "examples") return [...listOf(a), ...listOf(b)];
  if (keyword === "items") return { allOf: [a, b] };
  if (keyword === "enum") return listOf(a).filter((one) => listOf(b).includes(one));
  if (keyword === "properties" && isObject(a) && isObject(b)) return both(a, b, (_, ...allOf) => ({ allOf }));
  if (typeof a !== "number" || typeof b !== "number") return b;
  return /^(exclusiveM|m)in/.test(keyword) ? Math.max(a, b) : /^(exclusiveM|m)ax/.test(keyword) ? Math.min(a, b) : b;
}

function both(a: JsonObject, b: JsonObject, join: typeof joined = joined): JsonObject {
  const shared = Object.keys(b).filter((name) => Object.hasOwn(a, name));
  return {
    ...a,
    ...b,
    ...Object.fromEntries(shared.map((name) => [name, join(name, a[name] as Json, b[name] as Json)])),
  };
}

/** Each alternative, with the value that the discriminator has for it. */
function alternatives(choices: Json | undefined, discriminator: Json | undefined): JsonObject[] {
  const { propertyName: name, tags } = isObject(discriminator) ? discriminator : ({} as JsonObject);
  return listOf(choices).flatMap((choice, at) => {
    const tag = listOf(tags)[at];
    const tagged =
      tag && typeof name === "string" ? { required: [name], properties: { [name]: { example: tag } } } : {};
    return shapesOf(choice).map((shape) => both(shape, tagged as JsonObject));
  });
}

const known = new WeakMap<JsonObject, JsonObject[]>();

/** The ways in which a value can fit a schema, each as one schema without `allOf`, `oneOf`, `anyOf` or `if`. */
export function shapesOf(schema: Json | undefined): JsonObject[] {
  if (!isObject(schema)) return [{}];
  const done = known.get(schema);
  if (done) return done;
  const { allOf, oneOf, anyOf, if: condition, then, else: otherwise, ...rest } = schema;
  const factors = [
    ...listOf(allOf).map(shapesOf),
    [rest],
    alternatives(oneOf, rest.discriminator),
    alternatives(anyOf, rest.discriminator),
    condition ? [...shapesOf(otherwise), ...shapesOf({ allOf: [condition, then ?? {}] })] : [],
  ];
  const shapes = factors
    .filter(({ length }) => length > 0)
    .reduce((all, next) => all.flatMap((a) => next.map((b) => both(a, b))).slice(0, MAX_SHAPES));
  known.set(schema, shapes);
  return shapes;
}

/** The shape that a value has, or else the first that is more than null. */
export function shapeOf(schema: Json | undefined, value?: Json): JsonObject {
  const shapes = shapesOf(schema);
  const fitting = value === undefined || shapes.length === 1 ? undefined : shapes.find((shape) => fits(shape, value));
  return fitting ?? shapes.find(({ type }) => type !== "null") ?? {};
}

export interface Field {
  pointer: string;
  /** The names that lead to it, without list indices. */
  names: string[];
  name: string;
  /** The field's schema, and the shape of it that applies. */
  schema: Json | undefined;
  shape: JsonObject;
  value: Json | undefined;
  /** It and all that holds it are required. */
  isRequired: boolean;
  /** How many of the steps to it the value lacks. */
  missing: number;
}

/** The fields that a value has or could have, the shallowest first. Of a list, only the first item is looked at. */
export function fieldsOf(schema: Json | undefined, value: Json | undefined, depth: number): Field[] {
  const shape = shapeOf(schema, value);
  const found: Field[] = [{ pointer: "", names: [], name: "", schema, shape, value, isRequired: true, missing: 0 }];
  for (const parent of found) {
    if (found.length > MAX_FIELDS) break;
    const add = (
      step: string,
      names: string[],
      schema: Json | undefined,
      value: Json | undefined,
      isRequired: boolean,
    ): void => {
      const [pointer, shape] = [pointerTo(parent.pointer, step), shapeOf(schema, value)];
      const missing = parent.missing + (value === undefined ? 1 : 0);
      found.push({ pointer, names, name: names.at(-1) ?? "", schema, shape, value, isRequired, missing });
    };
    if (parent.shape.items || listOf(parent.value).length > 0) {
      add("0", parent.names, parent.shape.items, listOf(parent.value)[0], parent.isRequired);
    }
    if (parent.names.length === depth) continue;
    const [properties, values] = [propertiesOf(parent.shape), isObject(parent.value) ? parent.value : {}];
    for (const name of Object.keys({ ...values, ...properties })) {
      const isRequired = parent.isRequired && listOf(parent.shape.required).includes(name);
      add(name, [...parent.names, name], own(properties, name), own(values, name), isRequired);
    }
  }
  return found.slice(1);
}

/** A field of an object, where the document chose the name and it may be `constructor`. */
export const own = (object: JsonObject, name: string): Json | undefined =>
  Object.hasOwn(object, name) ? object[name] : undefined;
