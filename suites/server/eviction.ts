import { tolerances } from "../../runner/config/tolerances.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { Trait } from "../../spec/rules/rule.ts";
import { each, wasForgotten } from "./steps.ts";

/** Outside --thorough, the crowd leaves this much of the rate limit to the scenarios that run beside it. */
const SPARE_CALLS = 60;
const crowdSize = ({ thorough }: Plan): number => (thorough ? 3000 : 250);

/** By operation, how many keys of the crowd are yet to be used. An operation that has no crowd has no entry. */
const remainingKeyCounts = new WeakMap<Stage["learnt"], number>();
const getRemainingKeyCount = ({ learnt }: Stage): number => remainingKeyCounts.get(learnt) ?? 0;

/** Uses the remaining keys of the crowd for as long as `mayContinue`, which is told whether a call was rate-limited. */
async function useRemainingKeys(stage: Stage, mayContinue: (wasLimited: boolean) => boolean): Promise<void> {
  let unsentCount = getRemainingKeyCount(stage);
  let wasLimited = false;
  await each(Array.from({ length: tolerances.concurrency }), async () => {
    while (unsentCount > 0 && mayContinue(wasLimited)) {
      unsentCount--;
      if ((await stage.newCall().send("another key")).wasLimited) wasLimited = true;
      remainingKeyCounts.set(stage.learnt, getRemainingKeyCount(stage) - 1);
    }
  });
}

const crowd: Scenario = {
  rule: "expiry.kept",
  title: "many other keys are used",
  isSlow: true,
  isExtra: true,
  isSetUp: true,
  when: ({ thorough, isLocal, has }) => thorough || (isLocal && has("clock") && has("sink")),
  sends: crowdSize,
  async run(stage) {
    const { thorough, learnt, load, pause, remark } = stage;
    if (!remainingKeyCounts.has(learnt)) remainingKeyCounts.set(learnt, crowdSize(stage));
    await pause(tolerances.crowdAfterMs);
    const deadline = performance.now() + tolerances.crowdMs;
    await useRemainingKeys(
      stage,
      (wasLimited) => thorough || (!wasLimited && performance.now() < deadline && load().spareCalls > SPARE_CALLS),
    );
    remark(`${crowdSize(stage)} more keys are used, to crowd the run's first key out of a small cache.`);
  },
};

/** Uses the keys that `crowd` left out to spare the other scenarios, which have ended by now. */
async function completeCrowd(stage: Stage, latestMs: number): Promise<void> {
  const deadline = stage.thorough ? latestMs : Math.min(latestMs, performance.now() + tolerances.limitedMs);
  await useRemainingKeys(stage, () => performance.now() < deadline);
}

/** Whether the target keeps a key when no other keys come between its calls. */
async function keepsInQuiet(stage: Stage): Promise<boolean> {
  const first = await stage.begin(stage.newCall(), "a new key, with no other traffic");
  for (let turn = 1; turn <= 4; turn++) {
    if (await wasForgotten(stage, first, await first.call.send(`its repeat ${turn}`, { isFresh: true }))) return false;
  }
  return true;
}

const oldest: Scenario = {
  rule: "expiry.kept",
  title: "the run's first key is replayed at its end",
  alone: "keys",
  isExtra: true,
  sends: 0,
  async run(stage) {
    const { newCall, check, contract, learnt, relation } = stage;
    const first = learnt.oldest as Reply;
    const lifetime = contract.retention?.seconds ?? tolerances.leastLifetimeSeconds;
    await completeCrowd(stage, first.at + (lifetime * 1000) / 2);
    if ((performance.now() - first.at) / 1000 > 0.9 * lifetime) {
      throw new Untested("The run took longer than a key's lifetime, so its first key may rightly have expired.");
    }
    const repeat = await newCall(first.call.fields).send("repeat at the end of the run");
    const isRefused = relation(first, repeat) === "refusal";
    if (!isRefused && !(await wasForgotten(stage, first, repeat))) {
      if (getRemainingKeyCount(stage) === 0) return;
      throw new Untested(
        `${getRemainingKeyCount(stage)} of the ${crowdSize(stage)} keys that would fill a small cache were not used in time. ` +
          "Raise the target's limit and `rateLimit`, or use --thorough, which waits for it.",
      );
    }
    const traits: Trait[] = [!isRefused && (await keepsInQuiet(stage)) ? "evicted key" : "forgotten key"];
    const seen = isRefused ? undefined : `a new send: ${summary(repeat)}`;
    check(repeat).that(false, "a replay of the first call", seen, { against: first, traits });
  },
};

/** A key with a shorter lifetime may expire during any run, so its rule must be able to pass without `oldest`. */
const LONG_LIFETIME_SECONDS = 600;
const hasLongLifetime = ({ contract }: Plan): boolean => (contract.retention?.seconds ?? 0) >= LONG_LIFETIME_SECONDS;

export const evictionScenarios: Scenario[] = [
  crowd,
  { ...oldest, when: hasLongLifetime, isNeededIfRun: true },
  { ...oldest, when: (plan) => !hasLongLifetime(plan) },
];
