import { describeMs } from "../../base/time.ts";
import { Absent, Untested } from "../../runner/scenario/endings.ts";
import { attemptsOf, type Call } from "../../runner/sdk/calls.ts";
import { describeExpiredHold, findExpiredHold, getHeldAttempts, getHoldMs } from "../../runner/sdk/holds.ts";
import { describeKey, describeRepeat, haveSameKey, isSamePut, repeatsOf } from "../../runner/sdk/repeats.ts";
import type { SdkScenario, SdkStage } from "../../runner/sdk/scenario.ts";
import type { Script } from "../../runner/sdk/script.ts";
import * as scripts from "./scripts.ts";

function checkKeysKept(calls: Call[], { fail }: SdkStage): void {
  const unsafe = repeatsOf(calls).flatMap(({ original, ...repeat }) =>
    original && !haveSameKey(original, repeat.attempt) ? [{ ...repeat, original }] : [],
  );
  const wrong = unsafe.filter(({ original, attempt }) => !isSamePut(original, attempt));
  for (const repeat of wrong.filter(({ call }, at) => call !== wrong[at - 1]?.call)) {
    const { call, attempt, original } = repeat;
    const before =
      original.keys.length + attempt.keys.length === 0 ? "nor had the one before" : `and not ${describeKey(original)}`;
    const seen = original.keys.length === 0 && attempt.keys.length > 0 ? "but the one before had none" : before;
    const expected = `a call ${call.key ? "with" : "without"} a key from its caller is repeated under one key, or not at all`;
    fail(expected, `${describeRepeat(repeat)} had ${describeKey(attempt)}, ${seen}.`, [call]);
  }
  if (unsafe.length > wrong.length) {
    throw new Untested("The SDK repeats a PUT with no key. That is safe only if its URL names the new resource.");
  }
}

const keptAfter = (what: string, script: Script): SdkScenario => ({
  rule: "sdk.key",
  title: `a repeat has the call's key after ${what}`,
  async run(stage) {
    const calls = await stage.play(script);
    checkKeysKept(calls, stage);
    const chainedCalls = calls.filter(({ faults }) => faults.length > 1);
    if (chainedCalls.length > 0 && chainedCalls.every((call) => attemptsOf(call).length === 1)) {
      throw new Absent("The SDK gave up after the first fault, so it met none of the later ones.");
    }
  },
});

const timeoutBeforeReply: SdkScenario = {
  rule: "sdk.key",
  title: "a repeat has the call's key after a timeout before the reply",
  async run(stage) {
    const calls = await stage.play(scripts.timeout);
    checkKeysKept(calls, stage);
    const expiredHold = findExpiredHold(calls);
    if (expiredHold) throw new Untested(describeExpiredHold(expiredHold));
  },
};

const timeoutMidReply: SdkScenario = {
  rule: "sdk.key",
  title: "a repeat has the call's key after a timeout in the middle of the reply",
  async run(stage) {
    const calls = await stage.play(scripts.stalled);
    checkKeysKept(calls, stage);
    const expiredHold = findExpiredHold(calls);
    if (!expiredHold) return;

    // Only a hold that outlasted the SDK's observed timeout shows that this timeout does not cover the response body.
    const holdMs = getHoldMs(expiredHold);
    const isTimeoutShorter = getHeldAttempts(await stage.play(scripts.timeout)).every(
      (attempt) => attempt.hasTimedOut && getHoldMs(attempt) < holdMs,
    );
    if (!isTimeoutShorter) throw new Untested(describeExpiredHold(expiredHold));
    stage.notShown(
      `A timeout in the middle of the reply: the SDK was still waiting after ${describeMs(holdMs)}. If it has a longer timeout for a response body, raise --hold-timeout.`,
    );
    throw new Absent("The SDK's request timeout does not cover the response body.");
  },
};

export const keyScenarios: SdkScenario[] = [
  timeoutBeforeReply,
  keptAfter("a 500, 502, 503 or 504", scripts.serverErrors),
  keptAfter("three 503s", scripts.manyErrors),
  keptAfter("three broken attempts", scripts.manyResets),
  keptAfter("a fault and then a 429", scripts.thenLimited),
  keptAfter("a fault and then a 409 or a 401", scripts.thenRefused),
  keptAfter("a 503 with Retry-After", scripts.unavailable),
  timeoutMidReply,
  keptAfter("a reset connection, new or reused", scripts.reset),
  keptAfter("a closed connection, new or reused", scripts.closed),
  keptAfter("a reply that is cut off", scripts.cutOff),
];
