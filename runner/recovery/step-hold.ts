import { tolerances } from "../config/tolerances.ts";
import type { History } from "../history/history.ts";
import type { Relay, RoundTrip } from "../relay/round-trip.ts";
import type { Access, StepHolder } from "../scenario/access.ts";
import type { Call } from "../scenario/call.ts";
import { isSuccess } from "../scenario/reply.ts";
import { type Hold, newHold } from "../target/hold.ts";
import { attempt, hasEnded, until } from "./site.ts";

type Holder = (call: Call) => Hold;

/** A step whose request names its call, so that it is known among those of other calls. */
interface NamedStep {
  relay: Relay;
  name: string;
  nth: number;
}

const names = ({ text, isSetUp }: RoundTrip, call: Call): boolean => !isSetUp && call.isNamedIn(text, true);

/** Holds a call by keeping back the reply to one of its steps. */
function holderAt({ relay, name, nth }: NamedStep, history: History): Holder {
  return (call) => {
    let seen = 0;
    const [hold, { keep }] = newHold(() => stop());
    const pause = async (trip: RoundTrip): Promise<"pass"> => {
      const startedAt = performance.now();
      await keep(trip.closed, () => history.add({ type: "paused", ms: performance.now() - startedAt }));
      return "pass";
    };
    const stop = relay.intercept({
      onReply: (trip) => (trip.name === name && names(trip, call) && ++seen === nth ? pause(trip) : "pass"),
    });
    return hold;
  };
}

async function namedStepsOf(call: Call, relays: Relay[]): Promise<NamedStep[]> {
  const steps: NamedStep[] = [];
  const stops = relays.map((relay) =>
    relay.intercept({
      onRequest(trip) {
        const nth = steps.filter((one) => one.relay === relay && one.name === trip.name).length + 1;
        if (names(trip, call)) steps.push({ relay, name: trip.name, nth });
        return "pass";
      },
    }),
  );
  await attempt(call);
  for (const stop of stops) stop();
  return steps;
}

interface Probed {
  /** A repeat is refused or kept waiting meanwhile. */
  isClaimed: boolean;
  /** So is a call with another key, since they share the connection. */
  isShared: boolean;
}

/** What holding a call in this way does, if it keeps that call in flight at all. */
async function probe(holder: Holder, newCall: () => Call, dwellMs: number): Promise<Probed | undefined> {
  const [call, another] = await Promise.all([newCall().prepare(), newCall().prepare()]);
  const [hold, first] = [holder(call), attempt(call)];
  const [isAnswered, sent] = [hasEnded(first), [first]];
  try {
    if ((await Promise.race([hold.reached, first])) !== true || (await until(isAnswered, dwellMs))) return undefined;
    const other = attempt(another);
    const isShared = !(await until(hasEnded(other), dwellMs + tolerances.dwellMs));
    const repeat = attempt(call);
    sent.push(other, repeat);
    const reply = (await until(hasEnded(repeat), dwellMs)) ? await repeat : undefined;
    return isAnswered() ? undefined : { isShared, isClaimed: !reply || !isSuccess(reply) };
  } finally {
    hold.release();
    await Promise.all(sent);
  }
}

/**
 * Finds the step at which to hold calls, for a target that the sink cannot hold: the first at which the key is claimed
 * and other calls go on. Any other step shows nothing of what a contract says about a repeat in flight, so it serves only
 * where the contract says nothing.
 */
export async function findHolder(
  access: Access,
  relays: Relay[],
  newCall: () => Call,
): Promise<StepHolder | undefined> {
  const { sink, history, learnt, settings } = access;
  if (relays.length === 0) return undefined;
  const dwellMs = tolerances.recovery.stallMs + 2 * learnt.slowestMs;
  if (sink && (await probe(({ marker }) => sink.holdNext(marker), newCall, dwellMs))) return undefined;

  let best: StepHolder | undefined;
  for (const step of await namedStepsOf(await newCall().prepare(), relays)) {
    const hold = holderAt(step, history);
    const found = await probe(hold, newCall, dwellMs);
    if (found?.isClaimed && !found.isShared) return { hold, isShared: false };
    if (found && (!found.isShared || !best || best.isShared)) best = { hold, isShared: found.isShared };
  }
  return settings.contract.inFlight ? undefined : best;
}
