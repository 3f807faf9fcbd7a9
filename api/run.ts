import { randomInt } from "node:crypto";
import type { JsonObject } from "../base/json.ts";
import { Problem } from "../base/problem.ts";
import { commandLine } from "../base/shell.ts";
import { withName } from "../runner/config/operations.ts";
import type { Settings } from "../runner/config/settings.ts";
import type { RunEvent } from "../runner/history/events.ts";
import { guard } from "../runner/run/guard.ts";
import { masked } from "../runner/run/mask.ts";
import { type Planned, testTarget } from "../runner/run/run.ts";
import { withDeployment } from "../runner/target/deployment.ts";
import { Planted } from "../runner/target/planted.ts";
import { runUntilRelayFails } from "../runner/target/relays.ts";
import { combine, type Judged } from "../runner/verdict/combine.ts";
import { judge, type Rerun } from "../runner/verdict/judge.ts";
import { minorOf } from "../runner/verdict/notes.ts";
import { nameOf, type Report, verdictOf } from "../runner/verdict/report.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import { nextSetting } from "./next-setting.ts";
import { type Prepared, prepare, type RunOptions } from "./prepare.ts";
import { version } from "./version.ts";

function rerunCommand(
  { url, app, config, contract, fault, planted, thorough, allowRemote }: RunOptions,
  rule: string,
  seed: number,
  broken?: string,
): string {
  if ((app !== undefined && typeof app !== "string") || typeof config === "object") {
    return `run({ ...options, only: ["${rule}"], ${broken ? `break: "${broken}", ` : ""}seed: ${seed} })`;
  }
  const values = Object.entries({ config, contract, fault, planted, only: rule, break: broken, seed: String(seed) });
  const switches = Object.entries({ thorough, "allow-remote": allowRemote });
  return commandLine([
    ...["onceproof", "run", app ?? url].filter((word) => word !== undefined),
    ...values.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value])),
    ...switches.flatMap(([name, isOn]) => (isOn ? [`--${name}`] : [])),
  ]);
}

/** The bundled server takes no config, so nothing can be set for it. */
const isBundled = ({ url, app, config }: RunOptions): boolean => [url, app, config].every((one) => one === undefined);

export interface Executed {
  report: Report;
  /** For each operation that was run. */
  ran: {
    settings: Settings;
    /** The terms that the target was seen to follow. */
    observed: JsonObject;
    /** All that happened, with no secret masked but in the bodies of replies. */
    history: readonly RunEvent[];
  }[];
}

export function headingOf({ name, contract, operation: { method, path = "/" }, secrets }: Settings): Judged["heading"] {
  return name === undefined
    ? undefined
    : { name, method, path: secrets.hide(path), digest: contractHeading(contract).digest };
}

/** Makes the calls, and returns each operation's history. */
async function histories(
  { operations, hooks, target }: Prepared,
  options: RunOptions,
  seed: number,
): Promise<Map<Planned, readonly RunEvent[]>> {
  const { planted: file, onProgress = () => {}, allowRemote = false } = options;
  const chosen = operations.filter(({ plan }) => !plan.isLeftOut);
  const sends = chosen.reduce((sum, { plan }) => sum + plan.sends, 0);
  for (const { settings } of chosen) withName(settings.name, () => guard(settings, sends, allowRemote));
  const planted = chosen.map((one) => {
    const { name, contract, apps, secrets } = one.settings;
    const owner = [contract.name, target, apps[0].name, name].filter(Boolean).join(", ");
    return { ...one, planted: file ? new Planted(file, owner, secrets) : undefined };
  });
  const run = { operations: planted, isPart: chosen.length < operations.length, seed, onProgress };
  const all = await withDeployment(operations[0].settings, hooks, (deployment) =>
    runUntilRelayFails(deployment, (guarded) => testTarget(run, guarded)),
  );
  for (const one of planted) one.planted?.save();
  return new Map(chosen.map((one, at) => [one, all[at] ?? []]));
}

/** Runs what `prepare` planned. */
export async function execute(prepared: Prepared, options: RunOptions): Promise<Executed> {
  const { operations, contract, target } = prepared;
  const [{ settings: first, plan }, { seed = randomInt(1_000_000) }] = [operations[0], options];
  const [startedAt, start] = [new Date().toISOString(), performance.now()];
  try {
    const happened = await histories(prepared, options, seed);
    const judged = operations.map((one) => {
      const { name, contract, secrets } = one.settings;
      const history = happened.get(one) ?? [{ ...one.plan.event, at: 0 }];
      // The other operations are what scope.endpoint is tested with.
      const rerun: Rerun = (id, broken) =>
        rerunCommand(options, nameOf({ id, operation: id === "scope.endpoint" ? undefined : name }), seed, broken);
      const judgement = masked(judge(history, contract, rerun), secrets);
      return { ...one, history, judgement, heading: headingOf(one.settings), isLeftOut: one.plan.isLeftOut };
    });
    const { problem, ...results } = combine(judged);
    if (problem) throw new Problem(problem);
    const report: Report = {
      format: 1,
      kind: "server",
      verdict: verdictOf(results.rules),
      version,
      contract: contractHeading(contract),
      target,
      startedAt,
      durationMs: Math.round(performance.now() - start),
      seed,
      capabilities: [
        ...new Set(operations.flatMap((one) => one.plan.capabilities)),
        ...(plan.thorough ? ["thorough"] : []),
      ],
      ...results,
      minorNotes: minorOf(
        results.notes,
        judged.map(({ judgement }) => judgement),
      ),
      nextSetting: isBundled(options) ? undefined : nextSetting(judged),
    };
    const ran = judged.filter(({ isLeftOut }) => !isLeftOut);
    return {
      report,
      ran: ran.map(({ settings, history, judgement: { observed } }) => ({ settings, history, observed })),
    };
  } catch (error) {
    throw error instanceof Problem ? new Problem(first.secrets.hide(error.message)) : error;
  }
}

/** Tests a server. It rejects with a `Problem` if nothing could be judged. */
export async function run(options: RunOptions = {}): Promise<Report> {
  return (await execute(await prepare(options), options)).report;
}
