import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { tolerances } from "../config/tolerances.ts";
import { type Break, SINK } from "../history/breaks.ts";
import type { Call, Reply } from "../scenario/call.ts";
import { Untested } from "../scenario/endings.ts";
import { deliveryLimitMs } from "../scenario/sends.ts";
import { Broken } from "./broken.ts";
import type { Faults } from "./faults.ts";
import type { Healer } from "./heal.ts";
import type { Leases } from "./leases.ts";
import { attempt, isQuiet, type Site, until } from "./site.ts";
import type { Survey } from "./survey.ts";

/** One operation, with all that breaks its calls and mends them. */
export interface Means {
  site: Site;
  survey: Survey;
  faults: Faults;
  healer: Healer;
  leases: Leases;
}

/** The calls of one operation that are broken, and then retried and counted together. */
export class Round {
  readonly means: Means;
  readonly #site: Site;
  readonly #survey: Survey;
  readonly #breaks: Break[];
  readonly #finished: Reply;
  readonly #calls: Broken[] = [];
  readonly #unrepeated = new Set<Broken>();

  /** `finished` is a plain call that is older than all the broken ones. */
  constructor(means: Means, breaks: Break[], finished: Reply) {
    [this.means, this.#site, this.#survey] = [means, means.site, means.survey];
    this.#breaks = breaks;
    this.#finished = finished;
  }

  /** The breaks that have not fired yet. */
  get left(): Break[] {
    return this.#breaks.filter((one) => !this.#calls.some((broken) => broken.break === one && broken.hasFired));
  }

  start(one: Break): Broken {
    return this.#calls[this.#calls.push(new Broken(this.#site, this.#survey, one)) - 1] as Broken;
  }

  /** Causes the faults that leave the target running. */
  async breakEach(): Promise<void> {
    const [{ left }, { faults, healer }, { relays, revive, stock }] = [this, this.means, this.#site];
    if (left.length === 0) return;
    // A delivery names its call, so with only a sink all can go at once. One that shared a batch is tried again alone.
    if (relays.length === 0 && this.#calls.length === 0 && !revive) {
      await stock.fill(left.length);
      await Promise.all(left.map((one) => faults.cause(this.start(one))));
      return healer.heal();
    }
    for (const [at, one] of left.entries()) {
      // The call, another body for it, and the plain call after it.
      await stock.fill(3);
      const broken = this.start(one);
      await faults.cause(broken);
      const isHarmless = one.fault === "overtaken" && !one.ending && broken.hasFired;
      const next = this.#survey.steps[(left[at + 1]?.step ?? 0) - 1];
      const awaitsWorker = !next || this.#survey.isLate(next);
      if (!isHarmless || awaitsWorker) await healer.heal(broken, awaitsWorker);
    }
  }

  /** Retries as a client does, before and after the leases have run out. `reach` moves the clock that far in all. */
  async followUp(reach: (seconds: number) => Promise<unknown>): Promise<void> {
    const [calls, finished, { leases }] = [this.#calls, this.#finished, this.means];
    if (this.#survey.afterMs > 0) await this.#awaitOwnRetries(calls);
    await this.#count(calls);
    await this.#retry(calls, finished);
    for (const lapse of leases.lapses(finished, calls, reach)) {
      if (!(await lapse())) break;
      await this.#count(calls);
      await this.#retry(calls, finished);
    }
    await this.#awaitPromised(calls);
    const late = [...this.#unrepeated].filter(({ isOwed }) => !isOwed);
    if (late.length > 0) await this.#retry(late, finished);
    for (const broken of calls) {
      leases.noteIfQueued(broken);
      broken.trial.end();
    }
  }

  close(): void {
    for (const { trial } of this.#calls) trial.end({ untested: "The exploration broke off." });
  }

  #each<T>(calls: Broken[], act: (broken: Broken) => Promise<T>): Promise<T[]> {
    return pLimit(tolerances.concurrency).map(calls, act);
  }

  /** A queue tries again by itself after a moment, which must not be taken for the work of a retry. */
  async #awaitOwnRetries(calls: Broken[]): Promise<void> {
    const heard = (call: Call): number => this.#site.access.sink?.tally.deliveries(call.marker).length ?? 0;
    const atSink = calls.filter(
      ({ step, hasFired, break: { fault } }) => step.dependency === SINK && hasFired && fault !== "overtaken",
    );
    const usual = heard(this.#survey.plain[0].reply.call);
    await until(() => atSink.length > 0 && atSink.every(({ call }) => heard(call) > usual), tolerances.settleMs);
  }

  /** Waits for the sends that may still follow. A poller has picked them all up once it has sent a later call. */
  async #rest(): Promise<void> {
    const { tracer, newCall } = this.#site;
    const { afterMs, stallMs, plain, sendsOf } = this.#survey;
    const restMs = Math.max(afterMs, tracer.hasIdleTraffic ? tolerances.lagMarginMs : 0);
    if (restMs === 0) return;
    if (afterMs === 0 || !tracer.hasIdleTraffic) return sleep(restMs);
    const later = await newCall();
    await Promise.all([attempt(later), sleep(Math.max(...plain.map(({ lagMs }) => lagMs)))]);
    await until(async () => isQuiet(tracer, stallMs) && (await sendsOf(later.marker)) > 0, restMs);
  }

  async #count(calls: Broken[]): Promise<void> {
    await this.#rest();
    await this.#each(calls, (broken) => broken.read());
  }

  /** Retries the calls that have had no 2xx, then repeats all whose work is not still owed, and counts. */
  async #retry(calls: Broken[], finished: Reply): Promise<void> {
    if (await this.means.leases.haveKeysExpired(finished)) {
      throw new Untested(
        "The target's keys expired before the broken calls could be retried. Give them a longer life.",
      );
    }
    await this.#each(calls, async (broken) => {
      const startedAt = performance.now();
      if (broken.promised.size === 0 || (!broken.isOwed && !broken.promised.has(broken.call.marker))) {
        await broken.send("retry");
        if (broken.promised.size > 0)
          await until(async () => !(await broken.read()), this.#survey.afterMs, tolerances.askAgainMs);
      }
      // No client repeats a call that got its 2xx, so no repeat may make up for work that was lost.
      if (broken.isOwed) return void this.#unrepeated.add(broken);
      this.#unrepeated.delete(broken);
      // One that has just kept a retry waiting would only do so again.
      if (broken.isOpen && performance.now() - startedAt > tolerances.briefStuckMs) return;
      if (broken.isOpen) await sleep(tolerances.askAgainMs);
      await broken.send("repeat");
    });
    await this.#count(calls);
  }

  async #awaitPromised(calls: Broken[]): Promise<void> {
    const deadline = performance.now() + deliveryLimitMs(this.#site.access.settings);
    for (let due = calls; ; await sleep(tolerances.countPollMs)) {
      const missing = await this.#each(due, (broken) => broken.read());
      due = due.filter((_, at) => missing[at]);
      if (due.length === 0 || performance.now() > deadline) return;
    }
  }
}
