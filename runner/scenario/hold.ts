import { waitMsOf } from "../../spec/terms.ts";
import { tolerances } from "../config/tolerances.ts";
import { findingsIn } from "../history/trials.ts";
import type { Hold } from "../target/hold.ts";
import type { Access } from "./access.ts";
import type { Call, Reply, SendOptions } from "./call.ts";
import { TryAgain, Untested } from "./endings.ts";
import { isSuccess, summary } from "./reply.ts";
import type { Trial } from "./trial.ts";

/** A call made while another is held. */
export interface Pending {
  reply: Promise<Reply>;
  /** Its reply, if that comes before it has been out for this long. */
  within(ms: number): Promise<Reply | undefined>;
}

/** A first call that the sink keeps in flight. Each step ends the scenario as untested if the hold did not last. */
export interface Held {
  /** Time enough for a call to reach the target's handler. */
  dwellMs: number;
  wait(ms: number): Promise<void>;
  /** `waitsMs` is how long the target may keep this call waiting, on top of the contract's wait. */
  meanwhile(call: Call, label?: string, waitsMs?: number): Pending;
  /** Lets the send go, and returns the first call's reply, or that of a `successor` which took the call over. */
  release(successor?: Reply): Promise<Reply>;
  /** Closes the first call's connection, and then lets the send go. Returns whether the target still made it. */
  hangUp(): Promise<boolean>;
}

export const CANNOT_HOLD =
  "The target replies without waiting for its send, so the sink cannot hold a call in flight. Set `dependencies`, or have its handler post to $SINK_URL/hold after claiming the key.";
const GAVE_UP =
  "The target timed out while the sink held its send. Let it wait longer for the sink, or have it post to $SINK_URL/hold.";
const NO_STEP =
  "No step was found at which one call could be paused after claiming its key. Have the handler post to $SINK_URL/hold after claiming the key.";
const DELAYED = "The rate limit kept a repeat from going out during the hold. Set `rateLimit`.";
const SHARED = "The target batched this send with those of other calls, so it was not held.";

/** A pause that simply ends with its trial. */
const pauseIn = (trial: Trial, ms: number): Promise<undefined> =>
  trial.pause(ms).then(
    () => undefined,
    () => undefined,
  );

/** Sends `call`. `onDelayed` is called if it waits for longer than `limitedHoldMs` to go out, as under a rate limit. */
function start(
  trial: Trial,
  call: Call,
  label: string | undefined,
  options: SendOptions,
  onDelayed?: () => void,
): Pending {
  let outAt: number | undefined;
  let delayTimer: NodeJS.Timeout | undefined;
  const onAir = (isOut: boolean): void => {
    outAt = isOut ? performance.now() : undefined;
    clearTimeout(delayTimer);
    if (!isOut && onDelayed) delayTimer = setTimeout(onDelayed, tolerances.limitedHoldMs).unref();
  };
  onAir(false);
  const reply = call.send(label, { ...options, isTimed: true, onAir });
  reply.catch(() => {}).finally(() => clearTimeout(delayTimer));
  // Time spent waiting out a rate limit does not count, so the clock starts again with each try.
  const outFor = async (ms: number): Promise<undefined> => {
    while (!trial.signal.aborted && (outAt === undefined || performance.now() < outAt + ms)) {
      await pauseIn(
        trial,
        outAt === undefined ? tolerances.pollMs : Math.min(tolerances.dwellMs, outAt + ms - performance.now()),
      );
    }
  };
  return { reply, within: (ms) => Promise.race([reply, outFor(ms)]) };
}

async function untilHeld(hold: Hold, first: Pending): Promise<void> {
  const early = await Promise.race([hold.reached, first.within(tolerances.replyMs)]);
  if (early === true) return;
  if (early === false) throw new TryAgain(SHARED);
  if (early === undefined) throw new TryAgain("The first call did not reach the sink, and got no reply.");
  throw isSuccess(early) ? new Untested(CANNOT_HOLD) : new TryAgain(`The first call was refused: ${summary(early)}`);
}

/** Sets up a hold for a call that is yet to be sent, if this target can be held at all. */
export const holdOf = ({ stepHolder, sink }: Access, call: Call): Hold | undefined =>
  stepHolder?.hold(call) ?? sink?.holdNext(call.marker);

/**
 * Sends a call, and resolves once its send has reached the sink and is held there. A rate limit would stretch the hold
 * past the target's leases, so it ends the first try. The second runs alone, and waits the limit out.
 */
export async function sendAndHold(access: Access, trial: Trial, call: Call, isSecondTry: boolean): Promise<Held> {
  const { learnt, settings, link } = access;
  await call.prepare();
  const hold = holdOf(access, call);
  if (!hold) throw new Untested(NO_STEP);
  const waitMs = waitMsOf(settings.contract) || Number.POSITIVE_INFINITY;
  const dwellMs = Math.min(tolerances.dwellMs + 2 * learnt.roundTripMs, waitMs / 2);
  const connection = new AbortController();
  trial.onEnd(hold.release);
  trial.onEnd(() => connection.abort(trial.signal.reason));
  const first = start(trial, call, "first call, held", { heldMs: tolerances.heldReplyMs, signal: connection.signal });
  await untilHeld(hold, first);

  const findingsBefore = findingsIn(trial.events).length;
  trial.record({ type: "hold", state: "began" });
  const broke = (error: Error): never => {
    trial.record({ type: "hold", state: "broke" });
    throw error;
  };
  let isOver = false;
  let onDelayed: (() => void) | undefined;
  const delayed = new Promise<Error>((resolve) => {
    if (!isSecondTry) onDelayed = () => resolve(new TryAgain(DELAYED));
  });
  const ended = Promise.race([first.reply, hold.abandoned]).then(
    (reply) => new Untested(reply && isSuccess(reply) ? CANNOT_HOLD : GAVE_UP),
  );
  const broken = Promise.race([ended, delayed]).then((error) => (isOver ? new Promise<never>(() => {}) : broke(error)));
  broken.catch(() => {});
  const during = <T>(step: Promise<T>): Promise<T> => Promise.race([broken, step]);

  return {
    dwellMs,
    wait: (ms) => during(pauseIn(trial, ms)),
    meanwhile(other, label, waitsMs = 0) {
      const heldMs = waitsMs + tolerances.lateMs + learnt.slowestMs;
      const { reply, within } = start(trial, other, label, { heldMs }, onDelayed);
      const noted = async (ms: number): Promise<Reply | undefined> => {
        const early = await within(ms);
        link.keepsRepeatsWaiting ||= !early && ms >= dwellMs && other.key === call.key;
        return early;
      };
      return { reply, within: (ms) => during(noted(ms)) };
    },
    async release(successor) {
      // News that the hold broke may still be on its way, and would explain what was just found.
      await during(findingsIn(trial.events).length > findingsBefore ? pauseIn(trial, dwellMs) : Promise.resolve());
      isOver = true;
      hold.release();
      const reply = await Promise.race([first.reply, pauseIn(trial, tolerances.replyMs)]);
      if (!reply) throw new TryAgain("no reply after its send was answered", "a reply to the first call");
      return isSuccess(reply) ? reply : (successor ?? broke(new Untested(`${GAVE_UP} It answered ${summary(reply)}`)));
    },
    async hangUp() {
      await during(pauseIn(trial, dwellMs));
      isOver = true;
      connection.abort(new Error("onceproof hung up"));
      const isAbandoned = await Promise.race([hold.abandoned.then(() => true), pauseIn(trial, dwellMs)]);
      hold.release();
      return !isAbandoned;
    },
  };
}
