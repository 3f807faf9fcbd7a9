import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import type { Config } from "./schema.ts";

/** One patch that does what both do. Unlike a merge, it keeps each `null`, which is yet to remove a term. */
function combined(first: Json | undefined, second: Json): Json {
  if (!isObject(first) || !isObject(second)) return second;
  const merged = Object.entries(second).map(([name, value]) => [name, combined(first[name], value)]);
  return { ...first, ...Object.fromEntries(merged) };
}

/** The config as each of its operations sees it. A lone `request` has no name. */
export function configsByOperation({ operations, ...shared }: Config): [string | undefined, Config][] {
  if (!operations) return [[undefined, shared]];
  if (shared.request)
    throw new Problem(
      "The config has both `request` and `operations`. Move `request` into `operations`, under a name.",
    );
  return Object.entries(operations).map(([name, { override = {}, levels, effects = shared.effects, ...request }]) => {
    const own = combined(override, levels ? { levels } : {});
    return [
      name,
      {
        ...shared,
        operations: { [name]: request },
        request,
        effects,
        override: combined(shared.override, own) as JsonObject,
      },
    ];
  });
}

/** A problem with `setup`, which all operations share. */
export class SetupProblem extends Problem {}

/** Names the operation in a problem that is its own. */
export function inOperation(name: string | undefined, error: unknown): unknown {
  if (name !== undefined && error instanceof Problem && !(error instanceof SetupProblem))
    error.message = `Operation ${name}: ${error.message}`;
  return error;
}

export function withName<T>(name: string | undefined, act: () => T): T {
  try {
    return act();
  } catch (error) {
    throw inOperation(name, error);
  }
}
