import fc from "fast-check";
import { type Body, isObject } from "../../base/json.ts";
import type { Settings } from "../config/settings.ts";
import { changesTo } from "./changes.ts";
import { isCountedByPath } from "./content.ts";

/**
 * Another body keeps its call's marker where a new one would not make it another call: the marker is in the path, or
 * the contract lets a target know a call by its content.
 */
export const keepsMarker = ({ contract, operation }: Pick<Settings, "contract" | "operation">): boolean =>
  contract.otherKey !== undefined || isCountedByPath(operation);

/** An event as its sender delivers it again: about the same thing, with at most a counter changed. */
function redelivered(body: Body): Body {
  const counter = Object.entries(body).find(
    ([name, value]) => /pending|attempt|retr/i.test(name) && typeof value === "number",
  );
  return counter && isObject(body) ? { ...body, [counter[0]]: Number(counter[1]) + 1 } : body;
}

/** Another body with the same marker, if any field may be changed. */
export function changedBody(settings: Settings, body: Body, marker: string): Body | undefined {
  if (settings.contract.otherKey) return redelivered(body);
  const changes = changesTo(settings, body, marker, false).flatMap((one) => fc.sample(one, { seed: 0, numRuns: 1 }));
  return changes.find(({ before }) => !before)?.after;
}
