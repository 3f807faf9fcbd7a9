import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";
import { describeStep, SINK } from "../history/breaks.ts";
import { NotPrepared } from "../scenario/endings.ts";
import { isSuccess } from "../scenario/reply.ts";
import type { Broken } from "./broken.ts";
import { attempt, type Site, until } from "./site.ts";
import type { Survey } from "./survey.ts";

const { reconnectMs, quietMs } = tolerances.recovery;

/** Gets the target back to work after a fault. */
export class Healer {
  readonly #site: Site;
  readonly #survey: Survey;
  #needsRestarts = false;

  constructor(site: Site, survey: Survey) {
    this.#site = site;
    this.#survey = survey;
  }

  /** Whether a plain call is served, and whether it then makes all its usual steps. */
  async #tryCall(awaitsWorker: boolean): Promise<{ isServed: boolean; isWhole?: boolean }> {
    const { tracer, newCall } = this.#site;
    const { steps, afterMs, sendsOf, isLate } = this.#survey;
    const call = await newCall().catch((error) => (error instanceof NotPrepared ? undefined : Promise.reject(error)));
    if (!call) return { isServed: false };
    const trace = tracer.follow(call);
    const reply = await attempt(call);
    if (!reply || !isSuccess(reply)) return { isServed: false };

    const usual = steps.filter(
      (step) => step.of === "first call" && step.dependency !== SINK && (awaitsWorker || !isLate(step)),
    );
    // A send that still waits in a queue would share its batch with the next broken call.
    const isOver = async (): Promise<boolean> =>
      usual.every((step) => trace.has(step)) && (afterMs === 0 || !awaitsWorker || (await sendsOf(call.marker)) > 0);
    return { isServed: true, isWhole: await until(isOver, afterMs + quietMs) };
  }

  /**
   * Waits until a plain call works again, and reaches every dependency as it used to. A worker may be slow, so it is left out
   * while none of its steps is to be broken.
   */
  async heal(after?: Broken, awaitsWorker: boolean = true): Promise<void> {
    const { revive, restart, access } = this.#site;
    const startedAt = performance.now();
    const cause = after ? `${after.break.fault} at ${describeStep(after.step)}` : "its faults";
    const works = async (): Promise<boolean> => {
      if (await revive?.()) {
        access.link.stopKeepingAlive();
        after?.tell("the target died of this, and was started again");
        if (after) access.history.add({ type: "died", of: cause });
      }
      const { isServed, isWhole } = await this.#tryCall(awaitsWorker);
      if (isWhole) return true;
      await sleep(tolerances.askAgainMs);
      return isServed && performance.now() > startedAt + reconnectMs;
    };
    if (await until(works, this.#needsRestarts ? tolerances.dwellMs : reconnectMs + tolerances.lateMs)) return;
    // Some targets stay up and never connect again.
    if (after && (await restart?.())) {
      this.#needsRestarts = true;
      access.link.stopKeepingAlive();
      access.history.add({ type: "died", of: cause });
    }
    if (await until(works, tolerances.readyMs)) return;
    throw new Problem(
      `The target served no plain call after ${cause}. With \`start\` or \`restart\`, it would be started again.`,
    );
  }
}
