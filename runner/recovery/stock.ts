import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { newMarker } from "../../base/random.ts";
import { tolerances } from "../config/tolerances.ts";
import type { Call } from "../scenario/call.ts";
import type { Tracer } from "./tracer.ts";

const { quietMs, stockedCalls } = tolerances.recovery;

/** Markers whose `before` requests were made well ahead, so that the steps of those are never taken for a call's. */
export class Stock {
  readonly #newCall: (() => Call) | undefined;
  readonly #tracer: Tracer;
  readonly #afterMs: number;
  readonly #ready: string[] = [];

  /** With no `newCall`, there is nothing to prepare. `afterMs` is how long any operation's work goes on after its reply. */
  constructor(newCall: (() => Call) | undefined, tracer: Tracer, afterMs: number) {
    this.#newCall = newCall;
    this.#tracer = tracer;
    this.#afterMs = afterMs;
  }

  /** Sees to it that this many can be taken with no request being made. */
  async fill(least: number): Promise<void> {
    const newCall = this.#newCall;
    if (!newCall || this.#ready.length >= least) return;
    this.#tracer.letAllMove();
    const calls = Array.from({ length: least + stockedCalls }, newCall);
    await pLimit(tolerances.gentleConcurrency).map(calls, (call) => call.prepare());
    await sleep(Math.max(this.#afterMs, this.#tracer.hasIdleTraffic ? tolerances.lagMarginMs : quietMs));
    this.#ready.push(...calls.map(({ marker }) => marker));
  }

  take(): string {
    return this.#ready.shift() ?? newMarker();
  }
}
