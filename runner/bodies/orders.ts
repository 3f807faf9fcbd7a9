import fc from "fast-check";
import { edited } from "../../base/edit.ts";
import { type Body, isObject, type Json, places } from "../../base/json.ts";
import { writeJson } from "../../base/json-text.ts";
import type { Settings } from "../config/settings.ts";
import { type Change, sitesOf } from "./changes.ts";

/** Orders of the items that are written differently from the given one, if there are any. */
function otherOrders<T>(items: T[], build: (order: T[]) => Json): fc.Arbitrary<Json>[] {
  const differs = (order: T[]): boolean => writeJson(build(order)) !== writeJson(build(items));
  const rotated = [...items.slice(1), ...items.slice(0, 1)];
  if (!differs(rotated)) return [];
  const orders = fc.shuffledSubarray(items, { minLength: items.length });
  return [orders.map((order) => build(differs(order) ? order : rotated))];
}

/** For each object in a body, the body with just that object's fields in another order. */
export function fieldOrders(body: Body): fc.Arbitrary<Change>[] {
  return places(body).flatMap(({ pointer, value }) =>
    (isObject(value) ? otherOrders(Object.entries(value), Object.fromEntries) : []).map((orders) =>
      orders.map((order) => ({
        about: `fields reordered at ${pointer || "the top"}`,
        after: edited(body, pointer, order),
      })),
    ),
  );
}

/** For each list that may be changed, the body with that list's items in another order. */
export function listOrders(settings: Settings, body: Body, marker: string): fc.Arbitrary<Change>[] {
  return sitesOf(settings, body, marker).flatMap(({ pointer, value }) =>
    (Array.isArray(value) ? otherOrders(value, (order) => order) : []).map((orders) =>
      orders.map((order) => ({ about: `items reordered at ${pointer}`, after: edited(body, pointer, order) })),
    ),
  );
}
