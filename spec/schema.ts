import { type OutputUnit, validate } from "@cfworker/json-schema";
import type { Body, JsonObject } from "../base/json.ts";
import { hasRawNumber, writeJson } from "../base/json-text.ts";

/** Where a body departs from a schema that has no `$ref`s, the outermost first, or nothing where that cannot be told. */
export function schemaErrors(schema: JsonObject, body: Body): OutputUnit[] | undefined {
  try {
    // With its references written out, a schema is the same object in many places, and the validator walks them all
    // unless it is given an index. It needs none here.
    return validate(hasRawNumber(body) ? JSON.parse(writeJson(body)) : body, schema, "2020-12", {}).errors;
  } catch {
    // Published schemas have patterns that JavaScript cannot compile.
    return undefined;
  }
}
