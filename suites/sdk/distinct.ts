import { newMarker } from "../../base/random.ts";
import { attemptsOf, type Call, keyValuesOf } from "../../runner/sdk/calls.ts";
import type { SdkScenario } from "../../runner/sdk/scenario.ts";
import { call } from "../../runner/sdk/script.ts";
import * as scripts from "./scripts.ts";

const keysOf = (one: Call): string[] => attemptsOf(one).flatMap(keyValuesOf);

/** Each call that has a key of an earlier one to which it is `related`. */
function sharedKeys(calls: Call[], related: (earlier: Call, later: Call) => boolean): [key: string, Call, Call][] {
  return calls.flatMap((later, at) =>
    [...new Set(keysOf(later))].flatMap((key): [string, Call, Call][] => {
      const earlier = calls.slice(0, at).find((one) => related(one, later) && keysOf(one).includes(key));
      return earlier ? [[key, earlier, later]] : [];
    }),
  );
}

const inOneProcess: SdkScenario = {
  rule: "sdk.distinct",
  title: "the calls of one client share no key, after a success, a failure or a call with the caller's key",
  async run({ play, fail }) {
    const calls = await play(scripts.plain, scripts.serverErrors, scripts.manyErrors, scripts.manyResets);
    for (const [key, earlier, later] of sharedKeys(calls, (one, other) => one.process === other.process)) {
      const whose = key === earlier.key ? "that the caller gave for an earlier call" : "of an earlier call";
      fail("a key of its own for each call, or none", `A call had the key ${key} ${whose}.`, [earlier, later]);
    }
  },
};

const inNewProcess: SdkScenario = {
  rule: "sdk.distinct",
  title: "a new process does not use the keys of another",
  async run({ play, fail }) {
    const calls = await play(scripts.plain, [call(), call(), call()]);
    for (const [key, ...both] of sharedKeys(calls, (one, other) => one.process !== other.process)) {
      fail("a key of its own for each call, or none", `Calls of two processes had the key ${key}.`, both);
    }
  },
};

const equalCalls: SdkScenario = {
  rule: "sdk.distinct",
  title: "equal calls that have two keys in one process do not have those keys again in the next",
  async run({ play, fail, note }) {
    const equal = { ...call(), marker: newMarker() };
    const [twice, again] = (await play([{ ...equal, times: 2 }], [equal])) as [Call, Call];
    if (!keysOf(again).some((key) => keysOf(twice).includes(key))) return;

    if (new Set(keysOf(twice)).size > new Set(keysOf(again)).size) {
      fail("new keys in a new process", `A new process had the key ${keysOf(again)[0]} again.`, [twice, again]);
    } else if (!keysOf(again).some((key) => key.includes(equal.marker))) {
      // The marker may stand for an order's id, and then a key that is made from it is right.
      note("Equal calls have one key, so the second of two equal payments would be dropped.");
    }
  },
};

export const distinctScenarios: SdkScenario[] = [inOneProcess, inNewProcess, equalCalls];
