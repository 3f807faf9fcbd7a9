import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { listOf, operationAt } from "../../spec/openapi.ts";
import { follow, unroll } from "../../spec/refs.ts";

export interface Described {
  document: JsonObject;
  method: string;
  path: string;
  /** As in "POST /orders". */
  title: string;
  definition: JsonObject;
  /** The path's and its own, through their `$ref`s. */
  parameters: JsonObject[];
}

/** Takes something that was guessed or could not be done, as one or two sentences. */
export type Warn = (warning: string) => void;

const WRITES = ["post", "put", "patch", "delete"];

export function writeOperations(document: JsonObject): Described[] {
  return Object.entries(follow(document, document.paths)).flatMap(([path, item]) =>
    WRITES.flatMap((verb) => {
      const definition = path.startsWith("x-") ? undefined : operationAt(document, follow(document, item), verb);
      if (!definition) return [];
      const [method, parameters] = [verb.toUpperCase(), listOf(definition.parameters).filter(isObject)];
      return [{ document, method, path, title: `${method} ${path}`, definition, parameters }];
    }),
  );
}

/** A parameter's schema. OpenAPI 2.0 puts it in the parameter itself, and 3.0 may put it under a media type. */
export function schemaOf(document: JsonObject, parameter: JsonObject): JsonObject {
  const { name, in: _, required, examples, ...own } = parameter;
  const [media] = Object.values(follow(document, parameter.content));
  const schema = unroll(document, parameter.schema ?? follow(document, media).schema ?? own);
  return isObject(schema) ? schema : {};
}

/** The values that a parameter or a media type gives as examples. */
export function examplesOf(document: JsonObject, holder: JsonObject): Json[] {
  const named = Object.values(follow(document, holder.examples)).map((one) => follow(document, one).value);
  const all = [holder.example, ...named, ...listOf(holder.examples), holder["x-example"]];
  return all.filter((one) => one !== undefined).map((one) => (isObject(one) ? follow(document, one) : one));
}
