import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "./store.ts";
import { Work } from "./work.ts";

export const DRAIN_SECONDS = 20;
/** After the cut-off, for storing the replies of the sends that it ended. */
const STORE_MS = 2000;

/** "cut-off": some sends had not ended, and their keys replay "unknown". "unstored": some keys may stay in flight. */
export type Drained = "finished" | "cut-off" | "unstored";

async function endsWithin(task: Promise<void>, ms: number): Promise<boolean> {
  const timer = new AbortController();
  return Promise.race([task.then(() => true), sleep(ms, false, timer)]).finally(() => timer.abort());
}

/** Lets a server stop without leaving a key in flight. */
export class Drain {
  /** Calls being answered, whether or not their callers still wait, and queued sends. */
  readonly work = new Work();
  readonly #cutOff = new AbortController();
  /** Tells the gateway to stop waiting for answers. */
  readonly cutOff: AbortSignal = this.#cutOff.signal;
  hasBegun = false;

  async run(store: Store, limitMs: number): Promise<Drained> {
    this.hasBegun = true;
    const stored = this.work.idle().then(() => store.flush());
    if (await endsWithin(stored, limitMs)) return "finished";
    // A stored "outcome unknown" tells a repeat more than a 409 that lasts until the key expires.
    const wasBusy = this.work.count > 0;
    this.#cutOff.abort();
    if (!(await endsWithin(stored, STORE_MS))) return "unstored";
    return wasBusy ? "cut-off" : "finished";
  }
}
