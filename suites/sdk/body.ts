import { Absent, Untested } from "../../runner/scenario/endings.ts";
import { differenceOf } from "../../runner/sdk/difference.ts";
import { describeExpiredHold, findExpiredHold } from "../../runner/sdk/holds.ts";
import { describeRepeat, haveSameKey, repeatsOf } from "../../runner/sdk/repeats.ts";
import type { SdkScenario } from "../../runner/sdk/scenario.ts";
import { faulted, timeout } from "./scripts.ts";

export const sameBody: SdkScenario = {
  rule: "sdk.body",
  title: "a repeat has the body of the attempt before it",
  async run({ play, fail, hide }) {
    const calls = await play(...faulted);
    // After only a 429, an attempt under another key or none is as good as a new call.
    const repeats = repeatsOf(calls).filter(
      ({ original, previous, attempt }) => original || haveSameKey(previous, attempt),
    );
    for (const repeat of repeats) {
      const difference = differenceOf(repeat.previous, repeat.attempt, hide);
      if (difference) fail("the same body on every attempt", `${describeRepeat(repeat)} ${difference}.`, [repeat.call]);
    }
    const expiredHold = findExpiredHold(await play(timeout));
    if (expiredHold) throw new Untested(describeExpiredHold(expiredHold));
    if (repeats.length === 0) {
      throw new Absent("The SDK did not retry after a reset, a timeout or a 5xx, so there is nothing to compare.");
    }
  },
};
