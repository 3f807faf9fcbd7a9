import { describeMs } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { TryAgain } from "../../runner/scenario/endings.ts";
import type { Held, Pending } from "../../runner/scenario/hold.ts";
import { isInFlight, isSuccess, tookMs } from "../../runner/scenario/reply.ts";
import { isKnown } from "../../runner/scenario/signs.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { ReplyPattern } from "../../spec/contract.ts";
import { describeReply, waitMsOf } from "../../spec/terms.ts";
import { patternOf, retryUntilDone } from "./steps.ts";

/** A repeat that waits may only be queued behind other calls. Once a later call is answered, it has been read. */
async function untilRead({ newCall, contract, learnt, isSecondTry }: Stage, held: Held, repeat: Call): Promise<void> {
  const limitMs = Math.max(held.dwellMs, Math.min(tolerances.lateMs, waitMsOf(contract) / 3 || tolerances.lateMs));
  const later = held.meanwhile(newCall({ replica: repeat.fields.replica }), "a later call, with another key");
  // If the later call still waits when the scenario runs alone, the target serves one call at a time.
  if (!(await later.within(limitMs + learnt.roundTripMs / 4)) && !isSecondTry) {
    throw new TryAgain("The target was too busy to read the repeat while the first call was held.");
  }
}

/** With a wait in the contract, the repeat itself ends in the replay. */
async function endsInReplay(
  { check, contract }: Stage,
  held: Held,
  pending: Pending,
  early: Reply | undefined,
): Promise<void> {
  // A reply that comes now is likely a finding, and one only counts if the hold is then seen to last.
  if (early) await held.wait(held.dwellMs);
  const first = await held.release();
  const repeat = await pending.reply;
  const waitMs = waitMsOf(contract) * tolerances.earlyShare;
  // On a busy machine the first call may end only after the repeat's whole wait, and then a refusal is right.
  if (isInFlight(repeat, contract) && Math.min(first.until, repeat.until) - repeat.at >= waitMs) {
    throw new TryAgain("The first call did not end within the contract's wait. Run again on a less busy machine.");
  }
  check(repeat).replays(first);
}

/** With none, the repeat may get anything that sends nothing, and a retry after the first call's end gets the replay. */
async function retryReplays(stage: Stage, held: Held, pending: Pending, early: Reply | undefined): Promise<void> {
  const { check, relation, saysNotYet, saw } = stage;
  // A target that forwards a key may let the repeat take the call over. Then either one's result may be the stored one.
  const successor = early && isSuccess(early) && !saysNotYet(early) ? early : undefined;
  const first = await held.release(successor);
  const replayed = (reply: Reply): Reply | undefined =>
    [first, successor].find((one) => one && isKnown(relation(one, reply)));
  if (early && !replayed(early) && !isSuccess(early)) saw({ inFlight: { reply: patternOf(early) } });
  const retry = await retryUntilDone(stage, (await pending.reply).call, (reply) => replayed(reply) !== undefined);
  check(retry).replays(replayed(retry) ?? first);
}

/** Repeats a held call, lets that end, and expects what the contract promises a repeat whose first call ended in time. */
export async function repeatAndRelease(
  stage: Stage,
  held: Held,
  repeat: Call,
  { isBrief = false } = {},
): Promise<void> {
  const pending = held.meanwhile(repeat, "repeat during the first call");
  if (!(await pending.within(isBrief ? tolerances.briefDwellMs : held.dwellMs))) await untilRead(stage, held, repeat);
  const expect = waitMsOf(stage.contract) > 0 ? endsInReplay : retryReplays;
  await expect(stage, held, pending, await pending.within(0));
  stage.check(repeat).sentOnce();
}

/** The latest that a reply may come to a call that is to wait this long. */
export const latestAfter = ({ learnt }: Stage, waitMs: number): number => waitMs + tolerances.lateMs + learnt.slowestMs;

/** Repeats a held call, and expects the contract's refusal at the contract's time. */
export async function isRefusedInTime(stage: Stage, held: Held, call: Call): Promise<boolean> {
  const { check, contract } = stage;
  const [refusal, waitMs] = [contract.inFlight?.reply as ReplyPattern, waitMsOf(contract)];
  const limitMs = latestAfter(stage, waitMs || tolerances.unstatedWaitMs);
  const reply = await held.meanwhile(call, "repeat during the first call").within(limitMs);
  const expected = `${describeReply(refusal)}${waitMs ? ` after ${describeMs(waitMs)}` : ""}`;
  if (!reply) throw new TryAgain(`no reply within ${describeMs(limitMs)}`, `repeat during the first call: ${expected}`);
  const isInTime = tookMs(reply) >= waitMs * tolerances.earlyShare;
  return (
    check(reply).matches(refusal) &&
    check(reply).that(isInTime, expected, `${reply.status} after ${describeMs(tookMs(reply))}`)
  );
}

/** Keeps a call held for this long, and repeats it on the way. Only the count judges those repeats, even if the hold breaks. */
export async function holdFor(
  { hasOthers, keepsRepeatsWaiting }: Stage,
  held: Held,
  call: Call,
  holdMs: number,
): Promise<void> {
  const startedAt = performance.now();
  const until = (ms: number): Promise<void> => held.wait(startedAt + ms - performance.now());
  for (const ms of tolerances.holdProbesMs.filter((one) => one < holdMs - tolerances.dwellMs)) {
    await until(ms);
    // Repeats that wait would use up the connections that the other operations need.
    if (!(hasOthers && keepsRepeatsWaiting())) held.meanwhile(call, `repeat after ${describeMs(ms)}`, holdMs);
  }
  await until(holdMs);
}
