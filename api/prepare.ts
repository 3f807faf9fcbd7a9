import { dirname } from "node:path";
import { sourceOf, validate } from "../base/document.ts";
import { Problem } from "../base/problem.ts";
import { Secrets } from "../base/secrets/secrets.ts";
import { DEMO_APPS } from "../reference-server/apps.ts";
import type { Fault } from "../reference-server/faults/fault.ts";
import { specUnder } from "../runner/config/contract.ts";
import { type Config, type ConfigInput, configSchema } from "../runner/config/schema.ts";
import { resolveOperations } from "../runner/config/settings.ts";
import { isLoopback, parseUrl } from "../runner/config/urls.ts";
import { addVariable } from "../runner/config/variables.ts";
import { type Choices, planRun } from "../runner/run/plan.ts";
import type { Planned } from "../runner/run/run.ts";
import type { Progress } from "../runner/run/schedule.ts";
import { choicesByOperation } from "../runner/run/select.ts";
import { checkDeployment, type Hooks } from "../runner/target/deployment.ts";
import type { Contract } from "../spec/contract.ts";
import { loadContract } from "../spec/load.ts";
import { serverScenarios } from "../suites/server/all.ts";
import { appTarget, type InProcessApp } from "./app-target.ts";

export interface RunOptions extends Choices, Omit<Hooks, "start"> {
  /** Takes the place of the config's. With no `url`, `app` or `config`, the bundled reference server is tested. */
  url?: string;
  app?: InProcessApp | string;
  /** A file, or what a file would hold. */
  config?: string | ConfigInput;
  /** Takes the place of the config's. */
  contract?: string;
  /** Breaks the bundled server in this way. */
  fault?: string;
  /** Fixes the generated shapes. Keys and markers are new in every run. */
  seed?: number;
  allowRemote?: boolean;
  onProgress?(progress: Progress): void;
}

export interface Prepared {
  /** Those that are left out too. */
  operations: [Planned, ...Planned[]];
  /** The terms that all operations start from. */
  contract: Contract;
  hooks: Hooks;
  /** How reports name the target. */
  target: string;
}

/** The app of a run that names none: the environment's, or on loopback the reference server's first demo app. */
function defaultApps(urls: string[], hasConfig: boolean): Config["apps"] {
  const [id, key] = [process.env.ONCEPROOF_APP_ID?.trim(), process.env.ONCEPROOF_APP_KEY?.trim()];
  if (key) return [{ id: id || undefined, key }];
  if (id) throw new Problem("ONCEPROOF_APP_ID is set and ONCEPROOF_APP_KEY is not. Set both, or neither.");
  const isLocal = urls.every((url) => isLoopback(parseUrl(url, "target URL").href));
  return isLocal ? DEMO_APPS.slice(0, 1) : hasConfig ? undefined : [{ id: "unset" }];
}

async function prepareWith(options: RunOptions, secrets: Secrets): Promise<Prepared> {
  const { config: given, app, fault, sink, clock, effects, restart } = options;
  const url = typeof app === "string" ? app : options.url;
  const file = typeof given === "string" ? (await import("../runner/config/read.ts")).readConfig(given) : undefined;
  for (const [name, value] of Object.entries(file?.variables ?? {})) addVariable(secrets, name, value);
  let config = file?.config ?? validate(configSchema, sourceOf(given ?? {}, "The config"));
  config = {
    ...config,
    ...(url !== undefined && { url }),
    ...(options.contract !== undefined && { contract: options.contract }),
  };
  const hooks: Hooks = { sink, clock, effects, restart };

  const isBundled = url === undefined && app === undefined && given === undefined;
  if (fault !== undefined && !isBundled) {
    throw new Problem("--fault breaks the bundled server, so it takes no URL or config.");
  }
  if (isBundled) {
    const [{ bundledTarget }, { findFault }] = await Promise.all([import("./bundled-target.ts"), import("./serve.ts")]);
    const { contract, override, replace }: Partial<Fault> = fault === undefined ? {} : findFault(fault);
    const without = options.planted ? { clock: undefined } : {};
    ({ config, start: hooks.start } = bundledTarget({ contract, override, ...without, ...config }, replace));
  } else if (app !== undefined && typeof app !== "string") {
    hooks.start = appTarget(app);
  }
  // A log-in takes the place of the demo app.
  if (!config.setup || process.env.ONCEPROOF_APP_KEY)
    config.apps ??= defaultApps([config.url ?? []].flat(), given !== undefined && config.contract !== undefined);

  const folder = typeof given === "string" ? dirname(given) : ".";
  const all = resolveOperations(config, folder, secrets);
  const [settings] = all;
  checkDeployment(settings, hooks);
  const own = isBundled
    ? `the bundled reference server${fault ? `, with the fault ${fault}` : ""}`
    : "an app in this process";
  const target = hooks.start ? own : secrets.hide(settings.urls.join(", ") || `start: ${config.start}`);
  const choices = choicesByOperation(all, options);
  const operations = all.map((one, at) => ({
    settings: one,
    plan: planRun(one, hooks, choices[at] ?? {}, serverScenarios),
  }));
  const { contract } = config.operations ? specUnder(config, loadContract(config.contract, folder)) : settings;
  return { operations: operations as Prepared["operations"], contract, hooks, target };
}

/** Reads and checks all that a run is given. It starts nothing, and sends nothing. */
export async function prepare(options: RunOptions): Promise<Prepared> {
  const secrets = new Secrets();
  try {
    return await prepareWith(options, secrets);
  } catch (error) {
    throw error instanceof Problem ? new Problem(secrets.hide(error.message)) : error;
  }
}
