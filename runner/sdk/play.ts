import { setTimeout as sleep } from "node:timers/promises";
import { describeMs } from "../../base/time.ts";
import { tolerances } from "../config/tolerances.ts";
import { type Child, describeEnd, launch } from "../target/process.ts";
import { attemptsOf, type Call, CallLog, type Wire, wasMade } from "./calls.ts";
import { getHeldAttempts } from "./holds.ts";
import type { Script } from "./script.ts";
import { type SdkServer, type Serving, serve } from "./server.ts";

export interface Driver extends Wire, Serving {
  command: string[];
  /** All that it gets of the caller's environment. */
  env: Record<string, string>;
  /** It is stopped after this long without a request. */
  quietMs: number;
  /** It exited by itself after plain calls, so if it keeps running after a fault, a retry may be pending. */
  exitsAfterCalls: boolean;
  /** Only a few start at once, so that none runs out of time while the others load. */
  starts<T>(start: () => Promise<T> | T): Promise<T>;
}

export interface Played {
  calls: Call[];
  /** How many requests came, with those that were no call. */
  requests: number;
  /** How the last process ended, and the end of what it printed. */
  lastWords: string;
  /** The last process had to be killed. */
  wasStopped: boolean;
}

interface Ending {
  how: string;
  /** The SDK had its chance to repeat the last call that it made. */
  isOrderly: boolean;
  wasStopped: boolean;
}

const { lingerMs, pollMs, requests: MAX_REQUESTS, shortTimeoutMs, timeoutMs } = tolerances.sdk;

/** Node exits with 13 when a call never settles and nothing is left to run, so no repeat can come then either. */
const ORDERLY_ENDS: (number | string)[] = [0, 13];

const endsSoon = (child: Child): Promise<number | string | undefined> =>
  Promise.race([child.ended, sleep(pollMs, undefined)]);

/** Returns the calls whose last attempt got a fault and has not been repeated. */
const getAbandonedCalls = ({ calls }: CallLog): Call[] => calls.filter((call) => attemptsOf(call).at(-1)?.fault);

async function watch(child: Child, log: CallLog, server: SdkServer, driver: Driver): Promise<Ending> {
  const { quietMs, exitsAfterCalls } = driver;
  for (;;) {
    const end = await endsSoon(child);
    if (end !== undefined) return { how: describeEnd(end), isOrderly: ORDERLY_ENDS.includes(end), wasStopped: false };
    if (getHeldAttempts(log.calls).some(({ hasTimedOut }) => hasTimedOut === undefined)) continue;
    const quietFor = performance.now() - log.activeAt;
    const last = attemptsOf(log.calls.at(-1) as Call).at(-1);
    const stopped = (how: string, isOrderly: boolean): Ending => ({ how, isOrderly, wasStopped: true });
    if (last && !last.fault && quietFor > lingerMs) {
      if (!exitsAfterCalls || getAbandonedCalls(log).length === 0) {
        return stopped("did not exit after its last call", true);
      }
      // Without open connections, only a timer keeps the driver running, such as that of a background retry.
      server.closeConnections();
    }
    if (log.requests > MAX_REQUESTS) return stopped(`was stopped after ${MAX_REQUESTS} requests`, false);
    if (quietFor > quietMs) {
      return stopped(`was stopped after ${describeMs(quietMs)} without a request (see --quiet-timeout)`, false);
    }
  }
}

async function runProcess(driver: Driver, log: CallLog, server: SdkServer, calls: Call[]): Promise<Ending> {
  const waitsForTimeout = calls.some(({ faults }) => faults.some(({ kind }) => kind === "silence"));
  const child = await driver.starts(async () => {
    const before = log.requests;
    log.activeAt = performance.now();
    const started = launch(driver.command, {
      env: {
        ...driver.env,
        ONCEPROOF_URL: server.url,
        ONCEPROOF_TIMEOUT_MS: `${waitsForTimeout ? shortTimeoutMs : timeoutMs}`,
      },
      input: calls.map(({ marker, key, times = 1 }) => `${JSON.stringify({ marker, key })}\n`.repeat(times)).join(""),
    });
    const isLoading = (): boolean => log.requests === before && performance.now() - log.activeAt < driver.quietMs;
    while (isLoading()) if ((await endsSoon(started)) !== undefined) break;
    return started;
  });
  const ending = await watch(child, log, server, driver);
  await child.kill();
  return { ...ending, how: `The driver ${ending.how}${child.log() ? `, and printed:\n${child.log()}` : "."}` };
}

/** Has the driver make a script's calls. If it ends at a fault, a new process makes the rest. */
export async function play(script: Script, driver: Driver): Promise<Played> {
  const log = new CallLog(script, driver);
  const server = await serve(log, driver);
  let left = log.calls;
  let lastWords = "";
  let wasStopped = false;
  try {
    while (left.length > 0) {
      const ending = await runProcess(driver, log, server, left);
      const { how, isOrderly } = ending;
      wasStopped = ending.wasStopped;
      lastWords = how;
      const process = Symbol("process");
      for (const call of left.filter(wasMade)) call.process = process;
      if (wasStopped && !isOrderly) {
        for (const call of getAbandonedCalls(log)) call.unfinished = `A retry may still have been pending. ${how}`;
      }
      const last = left.findLast(wasMade);
      if (!last || !attemptsOf(last).at(-1)?.fault) break;
      if (!isOrderly) last.unfinished = `The driver did not finish a call. ${how}`;
      left = wasStopped ? [] : left.slice(left.indexOf(last) + 1);
    }
  } finally {
    server.stop();
  }
  for (const call of log.calls) if (!wasMade(call)) call.unfinished = `A call never arrived. ${lastWords}`;
  return { calls: log.calls, requests: log.requests, lastWords, wasStopped };
}
