import { isObject, type Json, type Place, places } from "../../base/json.ts";
import { parseJson, writeJson } from "../../base/json-text.ts";
import { qs } from "../../base/on-demand.ts";
import { MARKER_LENGTH } from "../../base/random.ts";
import type { DeliveryEvent, Mention } from "../history/events.ts";
import { inEveryItem, itemsAround } from "../history/pointers.ts";
import { readValue, wordingOf } from "../http/body.ts";

export interface Readable {
  /** The URL and the headers. */
  head: string;
  body: string;
  isForm?: boolean;
}

function markersIn(text: string, isKnown: (marker: string) => boolean): string[] {
  const found: string[] = [];
  for (const [word] of text.matchAll(/[a-z0-9]{16,}/g)) {
    for (let at = 0; at + MARKER_LENGTH <= word.length; at++) {
      const marker = word.slice(at, at + MARKER_LENGTH);
      if (isKnown(marker)) found.push(marker);
    }
  }
  return found;
}

/** A body that is neither a form, JSON nor XML is a list of its lines. */
export function structureOf({ body, isForm }: Readable): Json {
  const value = readValue(body);
  if (typeof value !== "string") return value;
  if (isForm) return qs().parse(body, { allowDots: true, arrayLimit: 0, parameterLimit: Infinity }) as Json;
  return body.split("\n").map((line) => parseJson(line) ?? { [wordingOf(line)]: line });
}

/** A list is a batch if its items are about different calls, or if it has one call's item twice. */
function batchesAmong(mentions: Mention[], all: Map<string, Place>): string[] {
  const firsts = new Map<string, { item: string; marker: string }>();
  const batches = new Set<string>();
  for (const { marker, pointer } of mentions) {
    for (const item of itemsAround(pointer)) {
      const list = item.replace(/\d+$/, "");
      const first = firsts.get(list) ?? { item, marker };
      firsts.set(list, first);
      if (first.item === item || batches.has(inEveryItem(item))) continue;
      const [one, other] = [first.item, item].map((at) => all.get(at)?.value);
      const isTwice = isObject(one) && isObject(other) && writeJson(one) === writeJson(other);
      if (first.marker !== marker || isTwice) batches.add(inEveryItem(item));
    }
  }
  return [...batches];
}

function keyAround(pointer: string, field: string, all: Map<string, Place>): Mention["field"] {
  for (let outer = pointer; ; outer = outer.slice(0, outer.lastIndexOf("/"))) {
    const value = all.get(field.startsWith("/") ? outer + field : `${outer}/${field}`)?.value;
    if (value && typeof value !== "object") return { key: String(value), pointer: outer };
    if (outer === "") return undefined;
  }
}

/** Finds the markers in a request. `keyField` is the name or pointer of a body field that holds a forwarded key. `aliased` are mentions by another text. */
export function readMentions(
  request: Readable,
  isKnown: (marker: string) => boolean,
  keyField?: string,
  aliased: Mention[] = [],
): Pick<DeliveryEvent, "mentions" | "batches"> {
  const inBody = markersIn(request.body, isKnown);
  const anywhere = [...new Set([...markersIn(request.head, isKnown), ...inBody])];
  const all = new Map(
    (inBody.length + aliased.length > 1 || keyField ? places(structureOf(request)) : []).map((place) => [
      place.pointer,
      place,
    ]),
  );
  const placed = [...all.values()].flatMap(({ pointer, value }) =>
    typeof value === "string" ? [...new Set(markersIn(value, isKnown))].map((marker) => ({ marker, pointer })) : [],
  );
  const located = new Set(placed.map(({ marker }) => marker));
  const unplaced = anywhere.filter((marker) => !located.has(marker)).map((marker) => ({ marker, pointer: "" }));
  const mentions = [...placed, ...unplaced, ...aliased].map((one) =>
    keyField ? { ...one, field: keyAround(one.pointer, keyField, all) } : one,
  );
  return { mentions, batches: batchesAmong(mentions, all) };
}
