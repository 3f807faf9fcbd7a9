import { tolerances } from "../../runner/config/tolerances.ts";
import { retryAfterMs } from "../../runner/http/client.ts";
import type { Call, Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { isLimited } from "../../runner/scenario/reply.ts";
import type { Scenario, StageWith } from "../../runner/scenario/scenario.ts";
import { LACKS } from "../../spec/needs.ts";
import { each, remainingIn } from "./steps.ts";

type Limited = StageWith<"rate limit">;
type Limit = NonNullable<Limited["limit"]["stated"]>;

interface Flood {
  /** The first reply that was limited. */
  limited?: Reply;
  served: number;
  tookMs: number;
}

const MAX_TO_USE_UP = 5000;
const UNPACED = { isUnpaced: true };
const CHECK_LIMITER = "Check `rateLimit`, and that the limiter is on.";

/** The reply with the lowest remaining count, of three at once. */
async function lowestOfThree(send: () => Promise<Reply>): Promise<Reply> {
  return (await Promise.all([send(), send(), send()])).sort((a, b) => remainingIn(a) - remainingIn(b))[0] as Reply;
}

/** Reads the count from headers. A window may turn or refill at any moment, so a failure takes three rounds. */
async function byHeaders(
  { newCall, begin, check, note, limit: { app } }: Limited,
  otherwise: string,
): Promise<unknown> {
  const fresh = (): Promise<Reply> => begin(newCall({ app }), "new key");
  for (let [round, uncounted] = [0, 0]; round - uncounted < 3; round++) {
    const before = await fresh();
    if (Number.isNaN(remainingIn(before))) throw new Untested(otherwise);
    await lowestOfThree(() => before.call.send());
    const after = await fresh();
    const used = remainingIn(before) - remainingIn(after);
    if (used >= 4)
      return note("the rate-limit headers count repeats. To see a repeat refused at the limit too, set `rateLimit`.");

    const usedByOthers = remainingIn(after) - remainingIn(await lowestOfThree(fresh));
    if (used !== 1 || usedByOthers !== 3 || ++uncounted < 3) continue;
    const seen = "the remaining count fell by 1, while each of three new keys took 1 more";
    return check(after).that(false, "a remaining count that is 4 lower, after three repeats", seen, {
      against: before,
    });
  }
  throw new Untested("The rate-limit headers do not fall with each call. Set `rateLimit`.");
}

/** Sends calls as fast as it can until one is limited, or it has sent the most that it may. */
async function flood({ contract, load }: Limited, next: () => Call, label: string, most: number): Promise<Flood> {
  const startedAt = performance.now();
  let [sent, served, limited] = [0, 0, undefined as Reply | undefined];
  await each(Array.from({ length: load().concurrency }), async () => {
    while (!limited && sent++ < most) {
      const reply = await next().send(label, UNPACED);
      if (isLimited(reply, contract)) limited = reply;
      else served++;
    }
  });
  return { limited, served, tookMs: performance.now() - startedAt };
}

const windowMsOf = ({ limit }: Limited): number => (limit.stated as Limit).seconds * 1000;
const restAfter = (stage: Limited, limited: Reply): number => retryAfterMs(limited) ?? windowMsOf(stage);
const backOff = (stage: Limited, limited: Reply): void =>
  stage.limit.rest(Math.min(retryAfterMs(limited) ?? 0, windowMsOf(stage)));
const floodWithNewKeys = (stage: Limited, most: number): Promise<Flood> =>
  flood(stage, () => stage.newCall({ app: stage.limit.app }), "new key", most);

/** A repeat that is limited at once shows only that other calls had used the limit up. */
async function floodWithRepeats(stage: Limited, call: Call, most: number): Promise<Flood> {
  for (let tries = 0; tries < 3; tries++) {
    const result = await flood(stage, () => call, "repeat", most);
    if (!result.limited || result.served > 0) return result;
    await stage.pause(Math.min(restAfter(stage, result.limited), tolerances.limitedMs));
  }
  throw new Untested("Other traffic keeps this app's limit used up. Test with an app of its own.");
}

/** A repeat that was served between two limited calls. It takes three, since a window may turn or refill at any moment. */
async function repeatPastLimit(stage: Limited, call: Call): Promise<Reply | undefined> {
  for (let [round, passes] = [0, 0]; round < 12; round++) {
    const repeat = await call.send("repeat while new keys are limited", UNPACED);
    if (isLimited(repeat, stage.contract)) break;
    if ((await floodWithNewKeys(stage, 1)).limited && ++passes === 3) return repeat;
  }
  return undefined;
}

/** Repeats are refused over the limit. Either they use none of it, or the real limit is higher than the config says. */
async function checkHigherLimit(stage: Limited, call: Call, others: Required<Flood>, seen: string): Promise<unknown> {
  const restMs = restAfter(stage, others.limited);
  if (restMs > tolerances.limitedMs) throw new Untested(`${seen}. Check \`rateLimit\`.`);
  await stage.pause(restMs);
  const again = await floodWithRepeats(stage, call, 2 * (others.served + 2 * stage.limit.used()));
  if (again.limited) return backOff(stage, again.limited);
  if (
    again.tookMs / again.served > (2 * others.tookMs) / Math.max(1, others.served) &&
    again.tookMs > windowMsOf(stage)
  ) {
    throw new Untested("Repeats could not be sent fast enough to reach the limit. Lower the limit for this test.");
  }
  const more = `${seen}; ${again.served} more repeats were served after that`;
  return stage.check(others.limited).that(false, "repeats use the limit up, as new keys do", more);
}

/** Uses the limit up with repeats, which send nothing. New keys follow only if no repeat was limited. */
async function byUsingUp(stage: Limited, { requests }: Limit): Promise<unknown> {
  const { call } = await stage.begin(stage.newCall({ app: stage.limit.app }));
  // Two windows' worth fits on the two sides of a window's turn.
  const most = 2 * requests + 10;
  const repeats = await floodWithRepeats(stage, call, most);
  if (repeats.limited) return backOff(stage, repeats.limited);

  // New keys are real sends, so they are spent only on loopback, and only if repeats came fast enough to be limited.
  if (!stage.isLocal || repeats.served / Math.max(1, repeats.tookMs / windowMsOf(stage)) <= requests) {
    return byHeaders(
      stage,
      `${repeats.served} repeats were not limited, and no rate-limit header counts calls. ${CHECK_LIMITER}`,
    );
  }
  const { limited, ...others } = await floodWithNewKeys(stage, most);
  if (!limited) throw new Untested(`Nothing was limited in ${2 * most} calls. ${CHECK_LIMITER}`);
  const slipped = await repeatPastLimit(stage, call);
  backOff(stage, limited);
  const seen = `${repeats.served} repeats were served, and then new keys were limited after ${others.served}`;
  if (!slipped) return checkHigherLimit(stage, call, { ...others, limited }, seen);
  return stage.check(slipped).that(false, "429, like the calls before and after it", `${slipped.status}; ${seen}`);
}

const counted: Scenario = {
  rule: "limit.repeat",
  title: "repeats use up the rate limit",
  alone: "rate limit",
  sends: ({ has }) => (has("rate limit") ? 1 : 2),
  run(stage) {
    const { stated } = stage.limit;
    return stated && stated.requests <= MAX_TO_USE_UP
      ? byUsingUp(stage, stated)
      : byHeaders(stage, LACKS["rate limit"].reason);
  },
};

export const limitScenarios: Scenario[] = [counted];
