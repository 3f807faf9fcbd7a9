import { setTimeout as sleep } from "node:timers/promises";
import { tolerances } from "../config/tolerances.ts";
import { SINK, type Step } from "../history/breaks.ts";
import type { Call } from "../scenario/call.ts";
import type { Broken } from "./broken.ts";
import { hasEnded, isQuiet, type Site, until } from "./site.ts";
import type { Survey } from "./survey.ts";
import { isSameStep, kindOf, type Steerer, type Trace } from "./tracer.ts";

const { outageMs, briefOutageMs, quietMs } = tolerances.recovery;

/** Causes the faults that leave the target running. Each resolves once its call has ended and all is healed. */
export class Faults {
  readonly #site: Site;
  readonly #survey: Survey;
  /** The dependencies that a call was seen to wait for, however long they are down. */
  readonly #awaited = new Set<string>();

  /** The kinds of step at which a repeat was seen to wait for a paused call, as for the lock on its row. */
  readonly #blocking = new Set<string>();

  constructor(site: Site, survey: Survey) {
    this.#site = site;
    this.#survey = survey;
  }

  async cause(broken: Broken): Promise<void> {
    if (broken.step.of === "repeat") {
      const trace = broken.follow({}, "first call");
      await broken.send("first call");
      await this.#finish(trace);
    }
    const { fault } = broken.break;
    await (fault === "outage"
      ? this.#outage(broken)
      : fault === "overtaken"
        ? this.#overtake(broken)
        : this.#loseReply(broken));
  }

  /** Waits for the steps that follow a reply. */
  async #finish(trace: Trace): Promise<void> {
    const { steps, afterMs } = this.#survey;
    const last = steps.findLast(({ of }) => of === "first call") as Step;
    await until(() => trace.has(last), afterMs + quietMs);
  }

  /** Sends the call, and waits until its fault has fired or no longer can. */
  async #start(broken: Broken, steerer: Steerer): Promise<{ ended: Promise<unknown>; trace: Trace }> {
    const trace = broken.follow(steerer);
    const ended = broken.send(broken.step.of, broken.call, { heldMs: outageMs });
    const isOver = hasEnded(ended);
    await until(() => broken.hasFired || isOver(), tolerances.replyMs);
    await until(() => broken.hasFired, this.#survey.afterMs + this.#survey.stallMs);
    // A step that comes later still would meet a fault that nobody heals.
    if (!broken.hasFired) trace.steerer = {};
    return { ended, trace };
  }

  #isDue(broken: Broken, step: Step): boolean {
    return !broken.hasFired && isSameStep(step, broken.step);
  }

  async #outage(broken: Broken): Promise<void> {
    const { dependency } = broken.step;
    let [isDown, heal] = [false, (): void => {}];
    const { ended } = await this.#start(broken, {
      onRequest: (step, relay) => {
        if (!this.#isDue(broken, step)) return "pass";
        broken.fire(`that request is dropped, and ${dependency} goes down`);
        heal = relay.takeDown();
        return "cut";
      },
      onDelivery: (step) => {
        if (this.#isDue(broken, step)) {
          broken.fire("the sink refuses the request, and does not do the work");
          isDown = true;
        }
        return isDown ? { ending: "failed" } : undefined;
      },
    });
    const hasEndedInTime = await until(hasEnded(ended), this.#awaited.has(dependency) ? briefOutageMs : outageMs);
    if (!hasEndedInTime) this.#awaited.add(dependency);
    // What the target does about the error may follow its reply.
    if (dependency !== SINK) await sleep(quietMs);
    isDown = false;
    heal();
    if (broken.hasFired) broken.tell(`${dependency} is back`);
    await ended;
  }

  async #loseReply(broken: Broken): Promise<void> {
    const { ending } = broken.break;
    const { ended } = await this.#start(broken, {
      onReply: (step) => {
        if (!this.#isDue(broken, step)) return "pass";
        broken.fire(`${step.dependency} does the work, and the connection is cut`);
        return "cut";
      },
      onDelivery: (step, hasForwardedKey) => {
        if (!this.#isDue(broken, step)) return undefined;
        broken.fire(`the sink does the work, and ${ending ? `answers ${ending}` : "the connection is cut"}`);
        if (typeof ending !== "number") return { ending: "cut" };
        // One retry is made in a later second, so that a timestamp in whole seconds shows as a changed request.
        const isDelayed = hasForwardedKey && ending === this.#site.access.sink?.indeterminateStatuses[0];
        return { ending, after: isDelayed ? sleep(tolerances.nextSecondMs, undefined) : undefined };
      },
    });
    await ended;
  }

  async #overtake(broken: Broken): Promise<void> {
    const fails = broken.break.ending === "fails";
    let resume = (): void => {};
    const after = new Promise<undefined>((resolve) => {
      resume = () => resolve(undefined);
    });
    const pauses = (step: Step): boolean => {
      if (!this.#isDue(broken, step)) return false;
      broken.fire("the call is paused at that step");
      return true;
    };
    const { ended, trace } = await this.#start(broken, {
      onRequest: (step) => (pauses(step) ? after.then(() => (fails ? "cut" : "pass")) : "pass"),
      onDelivery: (step) => (pauses(step) ? { ending: fails ? "failed" : "sent", after } : undefined),
    });
    const overtakers = broken.hasFired ? await this.#sendOvertakers(broken, trace, fails) : [];
    if (broken.hasFired) broken.tell(fails ? "the paused step fails" : "the paused step goes on");
    resume();
    await Promise.all([ended, ...overtakers]);
  }

  /** Sends each as soon as the one before it has ended, or waits for the paused call. */
  async #sendOvertakers(broken: Broken, trace: Trace, isOtherFirst: boolean): Promise<Promise<unknown>[]> {
    const { stallMs, otherBody } = this.#survey;
    const repeat = broken.call.with({ replica: this.#site.access.urls.length - 1 });
    // A target that sends another body under any used key has failed for that already.
    const others: Call[] =
      otherBody === "sent" || otherBody === "none" ? [] : [repeat.withOtherBody(this.#site.stock.take())];
    const sending: Promise<unknown>[] = [];
    let isBlocked = false;
    for (const call of isOtherFirst ? [...others, repeat] : [repeat, ...others, repeat]) {
      const sent = broken.send(call === repeat ? "repeat, meanwhile" : "another body, meanwhile", call);
      const isOver = hasEnded(sent);
      sending.push(sent);
      const earlier = new Set(trace.unanswered);
      const waitsAt = (): string[] => [...trace.unanswered].filter((step) => !earlier.has(step)).map(kindOf);
      const patienceMs = (): number =>
        waitsAt().some((kind) => this.#blocking.has(kind)) ? (isBlocked ? 0 : quietMs) : isBlocked ? quietMs : stallMs;
      trace.lastAt = performance.now();
      await until(() => isOver() || isQuiet(trace, patienceMs()), tolerances.dwellMs + stallMs);
      if (!isBlocked && !isOver()) for (const kind of waitsAt()) this.#blocking.add(kind);
      isBlocked = !isOver();
    }
    return sending;
  }
}
