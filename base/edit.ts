import jsonpointer from "jsonpointer";
import { type Body, type Json, mapScalars } from "./json.ts";

/** A copy of a body with one place set, or with that field left out. */
export function edited(body: Body, pointer: string, value: Json | undefined): Body {
  if (pointer === "") return value as Body;
  const copy = mapScalars(body, (scalar) => scalar) as Body;
  jsonpointer.set(copy, pointer, value);
  return copy;
}

export const isWithin = (pointer: string, outer: string): boolean =>
  pointer === outer || pointer.startsWith(`${outer}/`);
