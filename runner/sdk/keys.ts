import { type Json, places } from "../../base/json.ts";
import type { SdkRequest } from "./request.ts";

/** One value in a request. */
export interface Field {
  part: "header" | "query" | "body";
  name: string;
  pointer: string;
  value: string;
}

const fieldsIn = (part: Field["part"], document: Json): Field[] =>
  places(document).flatMap(({ name, pointer, value }) =>
    ["string", "number", "bigint"].includes(typeof value) ? [{ part, name, pointer, value: String(value) }] : [],
  );

export function fieldsOf({ headers, query, body }: SdkRequest): Field[] {
  // The IETF draft writes a key in double quotes.
  const unquoted = fieldsIn("header", headers).map((one) => ({ ...one, value: one.value.replace(/^"(.*)"$/, "$1") }));
  return [...unquoted, ...fieldsIn("query", query), ...fieldsIn("body", body)];
}

/** Such as `Idempotency-Expiry` or `idempotent=true`, which stand beside a key. */
const isAboutKey = ({ name, value }: Field): boolean =>
  /(attempts?|count|retry|retries|expir[a-z]*|ttl|time|timestamp|seconds|scope|mode|version|window)$/i.test(name) ||
  /^(true|false)$/i.test(value);

/** The keys of a request. `named` is a name or a JSON pointer; by default a key's name contains "idempoten". */
export function keysOf(request: SdkRequest, named: string | undefined): Field[] {
  const isKey = (field: Field): boolean => {
    if (named === undefined) return /idempoten/i.test(field.name) && !isAboutKey(field);
    if (named.startsWith("/")) return field.part !== "header" && field.pointer === named;
    return field.name.toLowerCase() === named.toLowerCase();
  };
  return fieldsOf(request).filter((field) => field.value.trim() !== "" && isKey(field));
}

/** What `--key` would have to say for this field to be the key. */
export const keyFlagFor = ({ part, name, pointer }: Field): string => (part === "body" ? pointer : name);
