import { type Body, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { schemaErrors } from "../../spec/schema.ts";

/** What a schema says about the place that these steps lead to. */
export function schemaAt(schema: Json | undefined, steps: string[]): JsonObject {
  if (!isObject(schema)) return {};
  const [step, ...rest] = steps;
  const parts = Array.isArray(schema.allOf) ? schema.allOf.map((part) => schemaAt(part, steps)) : [];
  if (step === undefined) return Object.assign({}, ...parts, schema);
  const child = (isObject(schema.properties) && schema.properties[step]) || schema.items || schema.additionalProperties;
  return Object.assign({}, ...parts, schemaAt(child, rest));
}

/** Says whether a body fits a schema, or nothing where that cannot be told. */
export function schemaCheck(schema: JsonObject | undefined): (body: Body) => boolean | undefined {
  return (body) => {
    const errors = schema && schemaErrors(schema, body);
    return errors && errors.length === 0;
  };
}
