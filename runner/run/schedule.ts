import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem.ts";
import { ruleById } from "../../spec/rules/all.ts";
import { tolerances } from "../config/tolerances.ts";
import { only } from "../history/events.ts";
import { doubtIn } from "../history/trials.ts";
import type { Resource } from "../scenario/scenario.ts";
import { type Stage, stageFor } from "../scenario/stage.ts";
import { Trial } from "../scenario/trial.ts";
import { control } from "./control.ts";
import type { ToRun } from "./plan.ts";
import { type Lease, lease } from "./resources.ts";
import type { Room } from "./room.ts";
import { settle } from "./settle.ts";
import type { Running, Shared } from "./shared.ts";
import { type Turn, turnsOf } from "./turns.ts";
import { withStage } from "./with-stage.ts";

export interface Progress {
  done: number;
  total: number;
  /** What the run is doing now. */
  step: string;
}

/** One scenario of one operation. */
interface Job extends ToRun {
  of: Running;
}

/** Runs every operation's scenarios in their turns, and gives a second try to those that lateness could explain. */
export class Schedule {
  readonly #operations: Running[];
  readonly #jobs: Job[];
  readonly #shared: Shared;
  readonly #room: Room;
  readonly #onProgress: (progress: Progress) => void;
  /** The latest try of each scenario that has ended. */
  readonly #trials = new Map<Job, Trial>();
  readonly #retried = new Set<Job>();
  #step = "";
  #settledAt = 0;

  constructor(operations: Running[], shared: Shared, room: Room, onProgress: (progress: Progress) => void) {
    this.#operations = operations;
    this.#jobs = operations.flatMap((of) => of.plan.toRun.map((one) => ({ ...one, of })));
    this.#shared = shared;
    this.#room = room;
    this.#onProgress = onProgress;
  }

  async run(): Promise<void> {
    const { link, history, deployment } = this.#shared;
    try {
      this.#announce("making calls");
      for (const operation of this.#operations) {
        if (only("honours", operation.access.history.events)[0]?.answer === "no") await this.#basicsFirst(operation);
      }
      const left = this.#jobs.filter((one) => !this.#trials.has(one));
      const hasEffects = this.#operations.some(({ plan }) => plan.event.counter === "effects");
      await this.#inTurns(turnsOf(left, { apps: link.callers.length, hasEffects }));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      history.add({ type: "loss", message: `The run broke off. ${deployment.death() ?? error.message}` });
      const unsure = this.#jobs.filter((one) => !this.#trials.has(one) || this.#mayRetry(one));
      this.#skip(unsure, "The run broke off before this was judged.");
      await Promise.allSettled(this.#operations.map((one) => settle(one, 0)));
    }
  }

  /** Where no key was honoured, the other rules would only fail for the same reason. */
  async #basicsFirst(operation: Running): Promise<void> {
    const own = this.#jobs.filter(({ of }) => of === operation);
    await this.#together(
      own.filter(({ scenario }) => ruleById(scenario.rule).isBasic && !scenario.alone && !scenario.isSlow),
    );
    await this.#retry();
    const carriers = own.filter(({ scenario }) => ruleById(scenario.rule).role === "shows that keys are honoured");
    if (carriers.length === 0 || !carriers.every((one) => this.#trials.get(one)?.hasFindings())) return;
    const reason = `Not judged, because ${carriers.map(({ scenario }) => scenario.rule).join(" and ")} failed.`;
    this.#skip(
      own.filter((one) => !this.#trials.has(one)),
      reason,
    );
  }

  async #inTurns(turns: Turn<Job>[]): Promise<void> {
    let slow: Promise<void> | undefined;
    this.#settledAt = performance.now() + tolerances.settleMs;
    for (const { scenarios, alone, about, isSlow } of turns.filter(({ besideSlow }) => besideSlow)) {
      const running = this.#together(scenarios, alone, alone ? undefined : about);
      if (isSlow) slow = running;
      // The run lasts as long as its longest hold, so that starts before the target is busy with the rest.
      await (isSlow ? Promise.race([running, sleep(tolerances.headStartMs)]) : running);
    }
    if (slow) this.#announce("waiting out the calls that are held");
    await slow;
    await this.#retry();

    const later = turns.filter(({ besideSlow }) => !besideSlow);
    for (const { scenarios, alone, about, countsFirst } of later) {
      if (countsFirst) await this.#settle();
      await this.#together(scenarios, alone, about);
      await this.#retry();
    }
    // With the rate limit used up, `effects` might not be readable, and nothing that is counted was sent since.
    if (later.at(-1)?.alone !== "rate limit") await this.#settle();
  }

  async #settle(): Promise<void> {
    if (this.#operations.some(({ access }) => access.count)) this.#announce("counting sends");
    await Promise.all(this.#operations.map((one) => settle(one, this.#settledAt)));
  }

  async #together(some: Job[], alone?: Resource, about?: string): Promise<void> {
    if (about) this.#announce(about);
    // One operation's flood would pass for another's.
    if (alone === "rate limit" && some.length > 1) {
      for (const one of some) await this.#together([one], alone);
      return;
    }
    let taken: Lease;
    try {
      taken = await lease(alone, this.#shared, some.length);
    } catch (error) {
      if (error instanceof Problem) return this.#skip(some, error.message);
      throw error;
    }
    // A held call has a repeat beside it, but a long one only at its end.
    const run = (one: Job): Promise<void> =>
      one.holds && !alone
        ? this.#room.use(one.scenario.isLongHold ? 1 : 2, () => this.#try(one, taken))
        : this.#try(one, taken);
    await Promise.all(some.map(run)).finally(taken.close);
  }

  async #try(one: Job, { accessFor, give, leave }: Lease): Promise<void> {
    const access = accessFor?.(one.of) ?? one.of.access;
    const trial = new Trial(access.history, one.at, access.count !== undefined);
    const stage = stageFor(one.of.plan, access, trial, this.#trials.has(one));
    const run = one.scenario.run as (stage: Stage) => Promise<unknown>;
    await trial.run(() => run(Object.assign(stage, give(one.of, stage, trial)))).finally(leave);
    this.#trials.set(one, trial);
    // Holds that had to take turns end as late as the slow ones, and like those get no time of their own.
    const { alone, isSlow } = one.scenario;
    if (!alone && !isSlow && !stage.isSecondTry && !(one.holds && this.#room.isLimited))
      this.#settledAt = performance.now() + tolerances.settleMs;
    this.#announce();
  }

  #mayRetry(one: Job): boolean {
    return !this.#retried.has(one) && doubtIn(this.#trials.get(one)?.events ?? []) !== undefined;
  }

  /** Those that hold a call go one by one, so that a target with few workers has them all. */
  async #retry(): Promise<void> {
    const doubtful = this.#jobs.filter((one) => this.#mayRetry(one));
    if (doubtful.length === 0) return;
    this.#announce("trying again what may have been a timing fluke");
    await this.#checkUp(doubtful);
    const shared = doubtful.filter(({ holds }) => !holds);
    const groups = [...new Set(shared.map(({ scenario }) => scenario.alone))].map((alone) =>
      shared.filter(({ scenario }) => scenario.alone === alone),
    );
    for (const group of [...groups, ...doubtful.filter(({ holds }) => holds).map((one) => [one])]) {
      await this.#together(group, group[0]?.scenario.alone);
      if (group.some((one) => this.#mayRetry(one))) await this.#checkUp(group);
      for (const one of group) this.#retried.add(one);
    }
  }

  /** Makes sure that the target still serves a plain call, so that its loss is never charged to a rule. */
  async #checkUp(some: Job[]): Promise<void> {
    this.#shared.link.bePatient();
    for (const operation of new Set(some.map(({ of }) => of))) {
      await withStage(operation, ({ newCall }) => {
        const plainCall = (): Promise<unknown> => control(operation.access, newCall);
        return plainCall().catch(plainCall);
      });
    }
  }

  #skip(some: Job[], untested: string): void {
    for (const one of some) {
      const trial = new Trial(one.of.access.history, one.at);
      trial.end({ untested });
      this.#trials.set(one, trial);
    }
  }

  #announce(step: string = this.#step): void {
    this.#step = step;
    this.#onProgress({ done: this.#trials.size, total: this.#jobs.length, step });
  }
}
