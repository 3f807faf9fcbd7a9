import { Absent, Untested } from "../../runner/scenario/endings.ts";
import { type Attempt, attemptsOf, type Call, keyValuesOf, wasMade } from "../../runner/sdk/calls.ts";
import { fieldsOf, keyFlagFor } from "../../runner/sdk/keys.ts";
import { describeKey, describeRepeat, haveSameKey, repeatsOf } from "../../runner/sdk/repeats.ts";
import type { SdkScenario } from "../../runner/sdk/scenario.ts";
import * as scripts from "./scripts.ts";

const carries = (attempt: Attempt, { key }: Call): boolean => key !== undefined && keyValuesOf(attempt).includes(key);

function hintFor(call: Call): string {
  const field = attemptsOf(call)
    .flatMap(({ request }) => fieldsOf(request))
    .find(({ value }) => value === call.key);
  return field ? ` It was in the ${field.part}: if the API reads it there, add --key ${keyFlagFor(field)}` : "";
}

const onFirstAttempt: SdkScenario = {
  rule: "sdk.caller-key",
  title: "a call has the key that its caller gave",
  async run({ play, fail }) {
    for (const call of (await play(scripts.plain)).filter((one) => one.key && wasMade(one))) {
      const attempts = attemptsOf(call);
      if (attempts.some((attempt) => carries(attempt, call))) continue;
      const seen = `The caller gave ${call.key}, and the call had ${describeKey(attempts[0] as Attempt)}.`;
      fail("the caller's key, unchanged", seen + hintFor(call), [call]);
    }
  },
};

const onRepeats: SdkScenario = {
  rule: "sdk.caller-key",
  title: "a repeat still has the key that its caller gave",
  async run({ play, fail }) {
    const repeats = repeatsOf(await play(scripts.manyErrors, scripts.manyResets, scripts.limited));
    if (!repeats.some(({ call }) => call.key)) throw new Absent("The SDK repeated no call that had the caller's key.");
    // An SDK that loses its own keys too has one fault, which is that of sdk.key.
    const losesAnyKey = repeats.some(
      ({ call, original, attempt }) => !call.key && original?.keys.length && !haveSameKey(original, attempt),
    );
    const lost = repeats.filter(({ call, previous, attempt }) => carries(previous, call) && !carries(attempt, call));
    if (losesAnyKey && lost.length > 0)
      throw new Untested("Not judged, because the SDK's repeats lose their key whoever made it. See sdk.key.");

    for (const repeat of lost) {
      const { call, attempt } = repeat;
      const seen = `${describeRepeat(repeat)} had ${describeKey(attempt)}, and the caller gave ${call.key}.`;
      fail("the caller's key on every attempt", seen, [call]);
    }
  },
};

export const callerKeyScenarios: SdkScenario[] = [onFirstAttempt, onRepeats];
