import { ExactNumber, type JsonNumber } from "./exact-number.ts";

/** JSON in which an integer past 2^53 is a bigint, and a number from a config keeps its text. */
export type Json = null | boolean | JsonNumber | string | Json[] | JsonObject;
export type JsonObject = { [field: string]: Json };

/** What a call may carry. */
export type Body = JsonObject | Json[];

/** Returns true for an object or an array. */
export function isContainer(value: unknown): value is Body {
  return typeof value === "object" && value !== null && !(value instanceof ExactNumber);
}

export function isObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** Returns a deep copy of `value` in which `convert` has replaced each scalar. */
export function mapScalars(value: Json, convert: (scalar: Json) => Json): Json {
  if (Array.isArray(value)) return value.map((item) => mapScalars(item, convert));
  if (!isObject(value)) return convert(value);
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, mapScalars(child, convert)]));
}

/** JSON Merge Patch (RFC 7396): objects merge, null removes a field, and anything else replaces. */
export function merge(base: unknown, patch: unknown): Json {
  if (!isObject(patch)) return (patch === undefined ? base : patch) as Json;
  const merged = new Map(isObject(base) ? Object.entries(base) : []);
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) merged.delete(field);
    else if (value !== undefined) merged.set(field, merge(merged.get(field), value));
  }
  return Object.fromEntries(merged);
}

export interface Place {
  /** A JSON pointer, such as `/items/0`. */
  pointer: string;
  /** The field name or list index at the end of the pointer. */
  name: string;
  value: Json;
}

export function pointerTo(parent: string, name: string): string {
  return `${parent}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** Every value in a document, shallowest first, starting with the document itself. */
export function places(document: Json): Place[] {
  const found: Place[] = [{ pointer: "", name: "", value: document }];
  for (const { pointer, value } of found) {
    if (!isContainer(value)) continue;
    for (const [name, child] of Object.entries(value)) {
      found.push({ pointer: pointerTo(pointer, name), name, value: child });
    }
  }
  return found;
}
