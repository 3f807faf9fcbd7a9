import { Problem } from "../../base/problem.ts";
import { LACKS, type Need } from "../../spec/needs.ts";
import { isMarked } from "../config/placeholders.ts";
import type { Settings } from "../config/settings.ts";
import { canLogInAgain } from "../http/caller.ts";
import type { Hooks } from "../target/deployment.ts";

/** What a user can give a run, so that it tests more. */
export interface Given {
  marker: boolean;
  sink: boolean;
  effects: boolean;
  dependencies: boolean;
  clock: boolean;
  restart: boolean;
  secondApp: boolean;
  replicas: boolean;
  logIn: boolean;
  rateLimit: boolean;
  audiences: boolean;
  body: boolean;
}

export function givenBy(settings: Settings, hooks: Hooks, planted?: string): Given {
  const { config, addressing, apps, urls, operation } = settings;
  const hasClock = Boolean(config.clock ?? hooks.clock);
  if (hasClock && planted && config.clock !== "faketime") {
    throw new Problem("`clock` would expire the keys that --planted leaves for later runs. Use one of the two.");
  }
  return {
    marker: isMarked(operation),
    sink: Boolean(config.sink ?? hooks.sink),
    effects: Boolean(config.effects ?? hooks.effects),
    dependencies: Object.keys(config.dependencies ?? {}).length > 0,
    clock: hasClock || planted !== undefined,
    restart: Boolean(config.restart || hooks.restart),
    secondApp: apps.length > 1,
    replicas: urls.length > 1,
    logIn: canLogInAgain(apps[0], settings),
    rateLimit: Boolean(config.rateLimit),
    audiences: addressing.capabilities.includes("audiences"),
    body: Object.keys(operation.body ?? {}).length > 0,
  };
}

export function needsMetBy(given: Given): Need[] {
  const { marker, dependencies } = given;
  const sink = given.sink && marker;
  const has: Record<Need, boolean> = {
    count: sink || (given.effects && marker),
    hold: sink || dependencies,
    clock: given.clock,
    audiences: given.audiences,
    "two apps": given.secondApp,
    "rate limit": given.rateLimit,
    replicas: given.replicas,
    restart: given.restart,
    sink,
    dependencies,
    body: given.body,
    "log-in": given.logIn,
    steps: sink || dependencies,
  };
  return (Object.keys(LACKS) as Need[]).filter((need) => has[need]);
}
