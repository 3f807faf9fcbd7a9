import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { Problem } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { commandLine } from "../base/shell.ts";
import { describeMs } from "../base/time.ts";
import { tolerances } from "../runner/config/tolerances.ts";
import type { Progress } from "../runner/run/schedule.ts";
import { firstContact } from "../runner/sdk/first-contact.ts";
import { getHoldLimits } from "../runner/sdk/holds.ts";
import { type Driver, type Played, play } from "../runner/sdk/play.ts";
import { historyOf } from "../runner/sdk/record.ts";
import { repeatsOf } from "../runner/sdk/repeats.ts";
import { successOf } from "../runner/sdk/replies.ts";
import { type Outcome, runScenario, type SdkScenario } from "../runner/sdk/scenario.ts";
import type { Script } from "../runner/sdk/script.ts";
import type { Report } from "../runner/verdict/report.ts";
import { contractHeading } from "../runner/verdict/rules.ts";
import { type Contract, contractSchema } from "../spec/contract.ts";
import { sdkRules } from "../spec/rules/sdk.ts";
import type { Filter } from "../spec/rules/select.ts";
import { sdkScenarios } from "../suites/sdk/all.ts";
import { driverEnvironment, driverReport, plannedRules } from "./driver.ts";

export interface SdkOptions extends Filter {
  /** The driver: a program and its arguments. */
  command: string[];
  /** A file with the body of a success, in place of `{}`. */
  reply?: string;
  /** Where the key is: a header, or a JSON pointer. By default, wherever a name contains "idempoten". */
  key?: string;
  /** Serves HTTPS, with a certificate that the driver is told to trust. */
  tls?: boolean;
  /** Variables that the driver gets, beside PATH and HOME. */
  env?: string[];
  /** Runs one process of the driver at a time. */
  serial?: boolean;
  /** Seconds without a request after which a driver is stopped; 30 by default. */
  quietTimeout?: number;
  /** Seconds that a request is held for the SDK to time out; by default 15 before the reply and 6 in the middle of it. */
  holdTimeout?: number;
  onProgress?(progress: Progress): void;
}

const NEVER_SHOWN = [
  "Other calls and settings of the SDK: only the driver's one create call was made, and never two at once.",
  "HTTP/2, redirects, refused connections, and Retry-After as a date.",
];

const DRIVER_DOES_NOT_EXIT = `Background retries: the driver does not exit at the end of its input, so it was stopped ${describeMs(tolerances.sdk.lingerMs)} after its last call.`;

function contractOf({ key }: Pick<SdkOptions, "key">): Contract {
  if (key !== undefined && !/^(\/.+|[\w!#$%&'*+.^`|~-]+)$/.test(key)) {
    throw new Problem(
      "--key takes a header's name, such as PayPal-Request-Id, or a JSON pointer, such as /request_id.",
    );
  }
  const carrier = key?.startsWith("/") ? { field: key } : { header: key?.toLowerCase() ?? "idempotency-key" };
  return contractSchema.parse({ name: "sdk", key: carrier });
}

export const sdkContract = (options: Pick<SdkOptions, "key">): Report["contract"] =>
  contractHeading(contractOf(options));

function rerunCommand(options: SdkOptions, rule: string): string {
  const { command, reply, key, tls, env = [], serial, quietTimeout, holdTimeout } = options;
  return commandLine([
    ...["onceproof", "sdk", "--only", rule],
    ...(reply === undefined ? [] : ["--reply", reply]),
    ...(key === undefined ? [] : ["--key", key]),
    ...(tls ? ["--tls"] : []),
    ...env.flatMap((name) => ["--env", name]),
    ...(serial ? ["--serial"] : []),
    ...(quietTimeout ? ["--quiet-timeout", `${quietTimeout}`] : []),
    ...(holdTimeout ? ["--hold-timeout", `${holdTimeout}`] : []),
    ...["--", ...command],
  ]);
}

async function runScenarios(
  scenarios: SdkScenario[],
  driver: Driver,
  secrets: Secrets,
  { serial, onProgress }: SdkOptions,
): Promise<{ outcomes: Outcome[]; requests: number; exitsAfterCalls: boolean }> {
  let done = 0;
  const announce = (step: string): void => onProgress?.({ done, total: scenarios.length, step });
  announce("making two plain calls");
  const { createsByGet, exitsAfterCalls, requests } = await firstContact(driver, secrets);

  const turns = pLimit(serial ? 1 : Number.POSITIVE_INFINITY);
  const plays = new Map<Script, Promise<Played>>();
  const playOnce = (script: Script): Promise<Played> => {
    const playing = plays.get(script) ?? turns(() => play(script, { ...driver, createsByGet, exitsAfterCalls }));
    plays.set(script, playing);
    return playing;
  };
  announce("breaking calls");
  const outcomes = await Promise.all(
    scenarios.map(async (scenario) => {
      const outcome = await runScenario(scenario, playOnce, secrets);
      done++;
      announce("breaking calls");
      return outcome;
    }),
  );
  const played = await Promise.all(plays.values());
  return { outcomes, exitsAfterCalls, requests: played.reduce((sum, one) => sum + one.requests, requests) };
}

/** What a pass of sdk.key rests on, if not on keys. */
function notesOn(outcomes: Outcome[]): string[] {
  const own = outcomes.filter(({ scenario }) => scenario.rule === "sdk.key");
  const isWhole = own.length > 0 && own.every(({ untested, isAbsent }) => !untested || isAbsent);
  return isWhole && repeatsOf(own.flatMap(({ calls }) => calls)).length === 0
    ? ["sdk.key: the SDK repeated no call. That is safe, and leaves any retry, and its key, to the caller."]
    : [];
}

/** `sdk`, with a choice of scenarios. */
export async function sdkWith(all: SdkScenario[], options: SdkOptions): Promise<Report> {
  const { command, key, quietTimeout } = options;
  if (!command?.[0]) throw new Problem("Name the driver after --, as in `onceproof sdk -- node driver.js`.");
  const [startedAt, contract, rules] = [new Date(), contractOf(options), plannedRules(sdkRules, options)];
  const scenarios = all.filter(({ rule }) => rules.some(({ id, omission }) => id === rule && !omission));
  const { env, secrets } = driverEnvironment(command, options.env ?? []);
  const success = successOf(options.reply);

  const tls = options.tls ? await (await import("../runner/sdk/certificate.ts")).throwAwayCertificate() : undefined;
  const driver: Driver = {
    command,
    env: { ...env, ...tls?.env },
    key,
    createsByGet: false,
    exitsAfterCalls: false,
    holdLimits: getHoldLimits(options.holdTimeout),
    success,
    tls: tls && { key: tls.key, cert: tls.cert },
    quietMs: quietTimeout ? quietTimeout * 1000 : tolerances.sdk.quietMs,
    starts: pLimit(availableParallelism() + 1),
  };
  const { outcomes, requests, exitsAfterCalls } = await runScenarios(scenarios, driver, secrets, options).finally(
    tls?.remove,
  );

  const report = driverReport({
    kind: "sdk",
    contract,
    target: commandLine(command),
    startedAt,
    events: historyOf(rules, tls ? ["faults", "tls"] : ["faults"], outcomes, secrets),
    secrets,
    rerun: (rule) => rerunCommand(options, rule),
    notShown: [
      ...outcomes.flatMap(({ notShown }) => notShown),
      ...(exitsAfterCalls ? [] : [DRIVER_DOES_NOT_EXIT]),
      ...NEVER_SHOWN,
    ],
  });
  return { ...report, requests, notes: [...notesOn(outcomes), ...report.notes] };
}

/** Tests the retries of an SDK. It rejects with a `Problem` if nothing could be judged. */
export const sdk = (options: SdkOptions): Promise<Report> => sdkWith(sdkScenarios, options);
