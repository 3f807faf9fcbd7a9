import { type Json, places } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import type { Attempt } from "./calls.ts";

/** In a query, these prove who is asking, and a correct SDK makes them anew for each attempt. */
const SIGNING = /sig|nonce|timestamp|token|auth|expires|^\/x-amz-/i;
const SHOWN_CHARACTERS = 80;

const isLeaf = (value: Json): boolean => typeof value !== "object" || value === null || Object.keys(value).length === 0;

/** What a call says, by JSON pointer: its body, or its query if it has no body. The key is another rule's matter. */
function contentOf({ request, keys }: Attempt, part: "body" | "query", keyPointers: string[]): Map<string, string> {
  const leaves = places(request[part]).filter(({ value, pointer }) => isLeaf(value) && !keyPointers.includes(pointer));
  const own = leaves.filter(({ pointer }) => part === "body" || !SIGNING.test(pointer));
  const unkeyed = (text: string): string =>
    keys.reduce((rest, { value }) => (value.length >= 8 ? rest.replaceAll(value, "KEY") : rest), text);
  return new Map(own.map(({ pointer, value }) => [pointer, unkeyed(writeJson(value))]));
}

/** How a repeat's content differs from an earlier attempt's, if it does. */
export function differenceOf(earlier: Attempt, repeat: Attempt, hide: Hide): string | undefined {
  if (earlier.request.text !== "" && repeat.request.text === "") return "had an empty or unreadable body";
  const part = earlier.request.text === "" && repeat.request.text === "" ? "query" : "body";
  if (part === "body" && earlier.request.text === repeat.request.text) return undefined;
  const keyPointers = [...earlier.keys, ...repeat.keys].flatMap((key) => (key.part === part ? [key.pointer] : []));
  const [before, after] = [contentOf(earlier, part, keyPointers), contentOf(repeat, part, keyPointers)];
  const pointer = [...before.keys(), ...after.keys()].find((one) => before.get(one) !== after.get(one));
  if (pointer === undefined) return undefined;
  if (pointer === "") return `had another ${part}`;
  const shown = (value: string | undefined): string =>
    value === undefined ? "nothing" : hide(pointer.replace(/.*\//, ""), value).slice(0, SHOWN_CHARACTERS);
  return `had ${shown(after.get(pointer))} at ${pointer} in its ${part}, where there had been ${shown(before.get(pointer))}`;
}

/** Masks a field's value if it is a secret. */
export type Hide = (name: string, value: string) => string;
