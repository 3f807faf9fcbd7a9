import { tolerances } from "../../runner/config/tolerances.ts";
import type { Reply } from "../../runner/scenario/call.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import type { Plan } from "../../runner/scenario/plan.ts";
import { isSuccess, NOT_YET, resembles, summary } from "../../runner/scenario/reply.ts";
import type { Scenario } from "../../runner/scenario/scenario.ts";
import type { Stage } from "../../runner/scenario/stage.ts";
import type { ReplyPattern } from "../../spec/contract.ts";
import type { RuleId } from "../../spec/rules/all.ts";
import { waitMsOf } from "../../spec/terms.ts";
import { otherBody } from "./body.ts";
import { holdFor, isRefusedInTime, latestAfter, repeatAndRelease } from "./hold-steps.ts";
import { burst } from "./race.ts";
import { retryUntilDone } from "./steps.ts";

const waits = (when: string, shareOfWait: number): Scenario => ({
  rule: "flight.wait",
  title: `a repeat ${when} in the first call sends nothing, and ends in its replay`,
  isSlow: shareOfWait > 0,
  when: ({ contract }) => shareOfWait === 0 || waitMsOf(contract) > 0,
  sends: ({ contract }) => (waitMsOf(contract) > 0 ? 2 : 1),
  async run(stage) {
    const call = stage.newCall();
    const held = await stage.hold(call);
    await held.wait(shareOfWait * waitMsOf(stage.contract));
    await repeatAndRelease(stage, held, call);
  },
});

export const waitsEarly = waits("early", 0);

const timesOut: Scenario = {
  rule: "flight.timeout",
  title: "a repeat is refused while the first call goes on, and a further retry ends in its replay",
  isSlow: true,
  async run(stage) {
    const call = stage.newCall();
    const held = await stage.hold(call);
    if (!(await isRefusedInTime(stage, held, call))) return held.release();
    // The refusal must neither free the key nor become its stored reply.
    await repeatAndRelease(stage, held, call, { isBrief: true });
  },
};

/** Locks are often made to lapse after 3, 5, 10, 30 or 60 s, while a slow call still runs. */
async function outlastsLocks(stage: Stage, holdMs: number): Promise<void> {
  const call = stage.newCall();
  const held = await stage.hold(call);
  await holdFor(stage, held, call, holdMs);
  await repeatAndRelease(stage, held, call, { isBrief: true });
}

/** Where a contract says what a repeat gets in flight, the long holds are part of that rule. */
const holdRuleOf = ({ contract }: Plan): RuleId => (contract.inFlight ? "flight.timeout" : "flight.wait");

/** The repeat that follows a wait as long as a lock has outlasted that lock already. */
const waitsOutLocks = ({ contract, holdMs }: Plan): boolean =>
  waitMsOf(contract) * tolerances.holdMs >= holdMs * tolerances.lockMs;

const slowCall = (rule: RuleId): Scenario => ({
  rule,
  title: "the claim holds through a slow first call",
  isSlow: true,
  isLongHold: true,
  when: (plan) => rule === holdRuleOf(plan) && !waitsOutLocks(plan),
  run: (stage) => outlastsLocks(stage, stage.holdMs),
});

const verySlowCall = (rule: RuleId): Scenario => ({
  rule,
  title: "the claim holds through a very slow first call",
  isSlow: true,
  isLongHold: true,
  needs: ["hold"],
  isExtra: true,
  when: (plan) => rule === holdRuleOf(plan) && plan.longHoldMs !== undefined,
  run: (stage) => outlastsLocks(stage, stage.longHoldMs as number),
});

const otherBodyInFlight = (title: string, isSlow: boolean): Scenario => ({
  rule: "flight.different",
  title,
  isSlow,
  standsOn: [otherBody],
  async run(stage) {
    const { newCall, hold, check, contract } = stage;
    const call = newCall();
    const other = await call.withOtherBody().prepare();
    const held = await hold(call);
    const pending = held.meanwhile(other, "another body during the first call");
    await pending.within(isSlow ? latestAfter(stage, waitMsOf(contract)) : held.dwellMs);
    await held.release();
    check(await pending.reply).hasStatusOf([contract.otherBody as ReplyPattern, contract.inFlight?.reply ?? NOT_YET]);
    check(other).sentNothing();
    check(call).sentOnce();
  },
});

const lostResponse: Scenario = {
  rule: "flight.lost-response",
  title: "a retry after a hang-up mid-send is replayed",
  sends: 2,
  async run(stage) {
    const { newCall, begin, hold, check, saysNotYet, learnt } = stage;
    const call = newCall();
    const wasSent = await (await hold(call)).hangUp();

    // The first reply is lost, so a conflict that replays it is known by its likeness to another call's.
    const sample = await (await begin(newCall(), "another call")).call.send("its repeat");
    const isAnswered = (reply: Reply): boolean => (isSuccess(reply) && !saysNotYet(reply)) || resembles(reply, sample);
    const retry = await retryUntilDone(stage, call, isAnswered);
    if (!check(retry).that(isAnswered(retry) || !saysNotYet(retry), "a replay", `the key is stuck: ${summary(retry)}`))
      return;
    if (!wasSent)
      throw new Untested(
        "The target cancels its delivery when the caller hangs up. Have it post to $SINK_URL/hold to test this.",
      );

    if (check(retry).that(isAnswered(retry), "a replay") && learnt.signs.replayHeader)
      check(retry).hasReplayHeader({ detail: "replay header" });
    check(call).sentOnce();
  },
};

export const flightScenarios: Scenario[] = [
  timesOut,
  waitsEarly,
  waits("late", 0.8),
  ...(["flight.timeout", "flight.wait"] as const).flatMap((rule) => [slowCall(rule), verySlowCall(rule)]),
  otherBodyInFlight("another body is refused while the first call goes on", true),
  otherBodyInFlight("another body is refused when the first call ends while it waits", false),
  lostResponse,
  burst,
];
