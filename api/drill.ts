import { fileURLToPath } from "node:url";
import { Problem } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { commandLine } from "../base/shell.ts";
import { clientFaults } from "../reference-client/faults.ts";
import { type Dependency, readDependency } from "../runner/config/dependencies.ts";
import { addCommand, addVariable } from "../runner/config/variables.ts";
import type { Drill, Setup } from "../runner/drill/drill.ts";
import { firstContact } from "../runner/drill/first-contact.ts";
import type { DrillScenarioResult } from "../runner/drill/result.ts";
import { runAll } from "../runner/drill/run.ts";
import type { PlanEvent, PlannedRule, PlannedScenario, RunEvent } from "../runner/history/events.ts";
import { History } from "../runner/history/history.ts";
import type { Progress } from "../runner/run/schedule.ts";
import { requireLibfaketime } from "../runner/target/faketime.ts";
import type { Report } from "../runner/verdict/report.ts";
import { clientRules } from "../spec/rules/client.ts";
import type { Filter } from "../spec/rules/select.ts";
import { clientDrills } from "../suites/client/all.ts";
import { loadProvider, type ProviderChoice } from "./drill-provider.ts";
import { driverEnvironment, driverReport, plannedRules } from "./driver.ts";
import { nextDrillFlag } from "./next-drill-flag.ts";

export type { ProviderModule } from "../runner/drill/formats/format.ts";

export interface DrillOptions extends Filter {
  /** The client: a program and its arguments, to which each step's name is added. The reference client by default. */
  command?: string[];
  /** Breaks the reference client in this way. */
  fault?: string;
  /** Variables that the client gets, beside PATH and HOME. */
  env?: string[];
  /** The wire format: `payouts`, which is the default, `stripe`, the path of a module, or a module. */
  provider?: ProviderChoice;
  /** Moves the client's real clock too: `faketime`, or a command that gets ONCEPROOF_ADVANCE_SECONDS. */
  clock?: string;
  /** The client's Redis. It gets a relay's URL in REDIS_URL, and the keys that it makes are aged. */
  redis?: string;
  /** Allows a Redis that is not loopback. */
  allowRemote?: boolean;
  /** Runs one drill at a time. */
  serial?: boolean;
  /** Seconds after which a step is stopped; 30 by default. */
  stepTimeout?: number;
  onProgress?(progress: Progress): void;
}

const built = (file: string): string => fileURLToPath(new URL(`../dist/${file}`, import.meta.url));

function commandOf({ command = [], fault, provider }: DrillOptions): string[] {
  if (command.length === 0 && provider === "stripe") {
    throw new Problem("The reference client does not speak to stripe. Name your own client after --.");
  }
  if (fault === undefined) return command.length > 0 ? command : [process.execPath, built("onceproof.cjs"), "payer"];
  if (command.length > 0) throw new Problem("--fault breaks the reference client, so it takes no command.");
  const names = clientFaults.map(({ name }) => name);
  if (!names.includes(fault)) throw new Problem(`There is no fault "${fault}". Name one of ${names.join(", ")}.`);
  return [process.execPath, built("faulty-payer.js"), fault];
}

function redisOf({ redis, allowRemote }: DrillOptions): Dependency | undefined {
  if (redis === undefined) return undefined;
  if (!/^redis:\/\/[^/]/.test(redis) || !URL.canParse(redis) || !/^(\/\d*)?$/.test(new URL(redis).pathname)) {
    throw new Problem("--redis takes a URL such as redis://127.0.0.1:6379. The relay cannot read rediss://.");
  }
  const dependency = readDependency("REDIS_URL", redis);
  if (dependency.isLocal || allowRemote) return dependency;
  throw new Problem(
    `The Redis at ${dependency.host} is not loopback, and the drills age and remove the keys that the client makes there. ` +
      "If it is a test system that you may use, pass --allow-remote.",
  );
}

/** What the drills of one client share. */
export async function drillSetup(options: DrillOptions): Promise<Setup> {
  const { env: names = [], stepTimeout = 30, clock } = options;
  const { env, secrets } = driverEnvironment(options.command ?? [], names);
  if (clock?.trim() === "") throw new Problem("--clock takes faketime, or a command.");
  if (clock === "redis") throw new Problem("To age the client's keys in Redis, pass --redis URL.");
  if (clock === "faketime") requireLibfaketime();
  else if (clock) addCommand(secrets, clock, process.env);
  if (options.redis) addVariable(secrets, "REDIS_URL", options.redis);
  const { format } = await loadProvider(options.provider);
  return {
    client: { command: commandOf(options), env, stepMs: stepTimeout * 1000, clock },
    format,
    redis: redisOf(options),
    secrets,
    history: new History(),
    moved: { byCommandSeconds: 0, isRedisUsed: false, hasOlderKeys: false },
  };
}

function createPlan(rules: PlannedRule[], drills: Drill[], optionalDrills: Set<Drill>): PlanEvent {
  const scenarios = drills.map(
    (drill): PlannedScenario => ({
      rule: drill.rule,
      title: drill.title,
      part: optionalDrills.has(drill) ? "extra" : "needed",
      standsOn: [],
    }),
  );
  return { type: "plan", rules, scenarios, capabilities: ["ledger", "faults", "clock", "kill"] };
}

function rerunCommand(options: DrillOptions, rule: string): string {
  const { command = [], fault, env = [], stepTimeout, provider, clock, redis, allowRemote } = options;
  const flags = Object.entries({ provider, clock, redis });
  return commandLine([
    ...["onceproof", "client", "--only", rule],
    ...(fault ? ["--fault", fault] : []),
    ...flags.flatMap(([name, value]) => (typeof value === "string" ? [`--${name}`, value] : [])),
    ...(allowRemote ? ["--allow-remote"] : []),
    ...env.flatMap((name) => ["--env", name]),
    ...(stepTimeout ? ["--step-timeout", `${stepTimeout}`] : []),
    ...(command.length > 0 ? ["--", ...command] : []),
  ]);
}

/** Runs the drills, and returns all that happened. */
export async function runDrills(
  options: DrillOptions,
  all: Drill[] = clientDrills,
): Promise<{ events: readonly RunEvent[]; secrets: Secrets; notShown: string[] }> {
  const rules = plannedRules(clientRules, options);
  const drills = all.filter(({ rule }) => rules.some(({ id, omission }) => id === rule && !omission));
  const setup = await drillSetup(options);
  const startMs = performance.now();
  let done = 0;
  const announce = (step: string = "running the drills"): void =>
    options.onProgress?.({ done, total: drills.length, step });
  announce("sending one payout of one minor unit");
  await firstContact(setup);
  announce();
  const { notShown, optionalDrills } = await runAll(drills, setup, options.serial ?? false, () => {
    done++;
    announce();
  }).catch((error) => {
    throw error instanceof Problem ? new Problem(setup.secrets.hide(error.message)) : error;
  });
  // Which drills a rule needs is known only once they have run.
  const plan = { ...createPlan(rules, drills, optionalDrills), at: startMs };
  return { events: [plan, ...setup.history.events], secrets: setup.secrets, notShown };
}

/** Tests a client. It rejects with a `Problem` if nothing could be judged. */
export async function drill(options: DrillOptions = {}): Promise<Report<DrillScenarioResult>> {
  const { command = [], fault } = options;
  const startedAt = new Date();
  const { contract, heading } = await loadProvider(options.provider);
  const target =
    command.length > 0 ? commandLine(command) : `the reference client${fault ? `, with the fault ${fault}` : ""}`;
  const rerun = (rule: string): string => rerunCommand(options, rule);
  const report = driverReport({ kind: "client", contract, target, startedAt, rerun, ...(await runDrills(options)) });
  return { ...report, contract: heading, nextSetting: nextDrillFlag(report.rules) };
}

export async function drillContract(provider?: ProviderChoice): Promise<Report["contract"]> {
  return (await loadProvider(provider)).heading;
}
