import { setTimeout as sleep } from "node:timers/promises";
import { tolerances } from "../config/tolerances.ts";
import type { Relay } from "../relay/round-trip.ts";
import type { Access } from "../scenario/access.ts";
import type { Call, Reply, SendOptions } from "../scenario/call.ts";
import { TryAgain } from "../scenario/endings.ts";
import type { Plan } from "../scenario/plan.ts";
import type { Clock } from "../target/clock.ts";
import type { Restart } from "../target/restart.ts";
import type { Stock } from "./stock.ts";
import type { Trace, Tracer } from "./tracer.ts";

/** What an exploration works with. */
export interface Site {
  plan: Plan;
  access: Access;
  relays: Relay[];
  tracer: Tracer;
  /** Makes a call that belongs to no break. */
  newCall(): Promise<Call>;
  stock: Stock;
  restart?: Restart;
  /** Starts the target again if it has died, and says whether it had. */
  revive?(): Promise<boolean>;
  clock?: Clock;
}

/** Sends a call whose every answer is of interest, and so is no answer. */
export function attempt(call: Call, label?: string, options: SendOptions = {}): Promise<Reply | undefined> {
  return call.send(label, { isTimed: true, takesErrors: true, ...options }).catch((error) => {
    if (error instanceof TryAgain) return undefined;
    throw error;
  });
}

/** Waits until something is so, for this long at most, and says whether it is. */
export async function until(
  isSo: () => boolean | Promise<boolean>,
  limitMs: number,
  restMs: number = tolerances.recovery.lookMs,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await isSo())) {
    if (performance.now() >= deadline) return false;
    await sleep(restMs);
  }
  return true;
}

export const isQuiet = ({ lastAt }: Pick<Trace, "lastAt">, ms: number): boolean => performance.now() - lastAt >= ms;

/** Says whether a promise has settled. */
export function hasEnded(promise: Promise<unknown>): () => boolean {
  let isOver = false;
  const end = (): void => {
    isOver = true;
  };
  promise.then(end, end);
  return () => isOver;
}
