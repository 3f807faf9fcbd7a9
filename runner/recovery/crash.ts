import { tolerances } from "../config/tolerances.ts";
import { type Break, SINK, type Step } from "../history/breaks.ts";
import { Untested } from "../scenario/endings.ts";
import { NEVER_DOWN } from "../target/restart.ts";
import type { Broken } from "./broken.ts";
import type { Round } from "./round.ts";
import { hasEnded, isQuiet, type Site, until } from "./site.ts";
import type { Survey } from "./survey.ts";
import { isSameStep } from "./tracer.ts";

interface Parked {
  broken: Broken;
  /** It stands at its step, and the target still waits there. */
  isWaiting(): boolean;
  /** Gives the call up. Its step is let go only if the target was not killed after all. */
  leave(wasKilled: boolean): Promise<unknown>;
}

/** Sends a call, and keeps back the reply to its step. */
async function park(broken: Broken, { afterMs, stallMs }: Survey, isAlone: boolean): Promise<Parked> {
  let [isThere, wasAnswered, release] = [false, false, (_: boolean): void => {}];
  const killed = new Promise<boolean>((resolve) => {
    release = resolve;
  });
  const arrives = (step: Step): boolean => {
    if (isThere || !isSameStep(step, broken.step)) return false;
    [isThere, wasAnswered] = [true, isOver()];
    return true;
  };
  const trace = broken.follow({
    onReply: (step) => (arrives(step) ? killed.then((was) => (was ? "cut" : "pass")) : "pass"),
    onDelivery: (step) =>
      arrives(step) ? { ending: "sent", after: killed.then((was) => (was ? "silent" : undefined)) } : undefined,
  });
  const connection = new AbortController();
  const ended = broken.send("first call", broken.call, { heldMs: tolerances.commandMs, signal: connection.signal });
  const isOver = hasEnded(ended);
  // With no other call parked, nothing can be in this one's way.
  const isStalled = (): boolean =>
    isOver() ? isQuiet(trace, afterMs + stallMs) : !isAlone && isQuiet(trace, 2 * stallMs);
  await until(() => isThere || isStalled(), tolerances.replyMs);
  const hasArrived = isThere;
  if (!hasArrived) trace.steerer = {};
  return {
    broken,
    isWaiting: () => hasArrived && (wasAnswered || !isOver() || broken.promised.size > 0),
    leave(wasKilled) {
      trace.steerer = {};
      release(wasKilled);
      connection.abort(new Error("the target was killed"));
      return ended;
    },
  };
}

async function kill({ restart, access }: Site, parked: Parked[]): Promise<void> {
  const waiting = parked.filter((one) => one.isWaiting());
  for (const { broken } of parked) broken.tellFault("the target is killed, and started again");
  let wasKilled = false;
  try {
    wasKilled = (await restart?.()) ?? false;
  } finally {
    access.link.stopKeepingAlive();
    await Promise.all(parked.map((one) => one.leave(wasKilled)));
  }
  if (!wasKilled) throw new Untested(NEVER_DOWN);
  for (const { broken } of waiting) {
    broken.tell("the target is back, and never heard the reply to that step");
    broken.fire();
  }
}

/** A call that is parked at the sink is the least likely to hold what others need, and a parked poller stops them all. */
function rankOf({ means }: Round, { step }: Break): number {
  const { dependency, isKnownByReply } = means.survey.steps[step - 1] as Step;
  return dependency === SINK ? 0 : isKnownByReply ? 2 : 1;
}

/**
 * Kills the target at each step of each operation, with as few restarts as it allows. One call is parked at each step,
 * until the next cannot advance.
 */
export async function crashAtEach(rounds: Round[]): Promise<void> {
  const left = rounds
    .flatMap((round) => round.left.map((one) => ({ round, one })))
    .sort((a, b) => rankOf(a.round, a.one) - rankOf(b.round, b.one));
  while (left[0]) {
    const [parked, { site }] = [[] as Parked[], left[0].round.means];
    for (const round of rounds) await round.means.site.stock.fill(round.left.length);
    for (let next = left.at(0); next; next = left.at(0)) {
      const one = await park(next.round.start(next.one), next.round.means.survey, parked.length === 0);
      parked.push(one);
      if (one.isWaiting() || parked.length === 1) left.shift();
      if (!one.isWaiting()) break;
    }
    await kill(site, parked);
    for (const { means } of rounds) await means.healer.heal();
  }
}
