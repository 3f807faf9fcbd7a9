import { describeSeconds } from "../../base/time.ts";
import { tolerances } from "../../runner/config/tolerances.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import { afterTheWork, answered, DROPPED, type Handling, REPLY_LOST, SERVED } from "../../runner/drill/handling.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { MOMENTS } from "../../spec/rules/client.ts";
import { DAY, jumpTo, lookupsDown, outage, recover, sendUntilAttempted } from "./outage.ts";
import { checkBodies, checkKeys } from "./sameness.ts";

const RETRY_AFTER_SECONDS = 2;

/** A second process takes up what the first left: a replay, or for a client with none, the same lines again. */
async function resume(stage: DrillStage, payouts: Payout[]): Promise<void> {
  recover(stage);
  jumpTo(stage, "soon");
  if (!(await stage.client.tryTo("replay"))) await stage.client.run("send", payouts);
}

/** Makes the client try payouts again for each sort of reason, in one process and then in another. */
async function provokeRetries(stage: DrillStage): Promise<Payout[]> {
  const { provider, newPayouts } = stage;
  const firsts: Handling[] = [
    DROPPED,
    REPLY_LOST,
    answered(503, 1),
    answered(429, 1),
    answered(409, 1),
    answered(500),
    afterTheWork(answered(500)),
  ];
  // The first two are alike but for their ids and invoices, which tempts a key that is made from anything else.
  const payouts = newPayouts(firsts.length, (at) => (at < 2 ? { supplier: "drill-supplier-twin", amount: 9900 } : {}));
  outage(stage, []);
  provider.onPayout = (payout, nth) => {
    const at = payouts.indexOf(payout);
    return nth === 0 || at < 2 ? (firsts[at] as Handling) : SERVED;
  };
  await sendUntilAttempted(stage, payouts);
  await resume(stage, payouts);
  return payouts;
}

/** Has the client try payouts before midnight, UTC, soon after it, and again late in the window, for other time zones. */
async function retryAcrossMidnight(stage: DrillStage): Promise<Payout[]> {
  const { provider, client, newPayouts, windowSeconds } = stage;
  const payouts = newPayouts(2);
  const evening = (2 * DAY - ((provider.now() / 1000) % DAY) - Math.min(windowSeconds, DAY) / 7) % DAY;
  const resumeAt = async (seconds: number): Promise<void> => {
    provider.jumpTo(evening + seconds);
    if (!(await client.tryTo("replay"))) await client.run("send", payouts);
  };
  provider.jumpTo(evening);
  provider.onPayout = () => DROPPED;
  await client.run("send", payouts);
  await resumeAt(Math.min(windowSeconds, DAY) / 6);
  // With the lookup down, the client cannot know that a new key is safe.
  lookupsDown(stage);
  await resumeAt(windowSeconds * MOMENTS.young);
  return payouts;
}

/** The first attempt at each payout of `provokeRetries` must have met its fault. */
function requireFirstFaults({ provider }: DrillStage): void {
  const missedCount = provider.expected.filter((payout) => !provider.attempts(payout)[0]?.handling.gets).length;
  if (missedCount === 0) return;
  throw new Untested(
    `${missedCount} of ${provider.expected.length} payouts met no fault. \`send\` must attempt a new payout while earlier ones are unfinished.`,
  );
}

const key: Drill = {
  rule: "client.key",
  title: "every attempt at a payout has that payout's own key",
  ignoresLedger: true,
  async run(stage) {
    checkKeys(stage, await provokeRetries(stage));
    requireFirstFaults(stage);
  },
};

const keyAtMidnight: Drill = {
  rule: "client.key",
  title: "a payout keeps its key when midnight passes between two attempts",
  ignoresLedger: true,
  needsClock: "seen",
  async run(stage) {
    const cause = "The key has the date or the time in it. Make it from the payout's id alone.";
    checkKeys(stage, await retryAcrossMidnight(stage), cause);
  },
};

const body: Drill = {
  rule: "client.body",
  title: "every attempt under one key has the same body",
  ignoresLedger: true,
  async run(stage) {
    checkBodies(stage, await provokeRetries(stage));
    requireFirstFaults(stage);
  },
};

/** Checks the delay before the second attempt at `payout`. Returns it in seconds if one process made both attempts, or else 0. */
function checkDelay({ provider, check }: DrillStage, payout: Payout, expectedSeconds: number): number {
  const [first, second] = provider.attempts(payout);
  if (!first || !second) return 0;
  const delayMs = Math.max(0, second.at - first.until);
  check(
    delayMs >= expectedSeconds * 1000 - tolerances.earlyMs,
    `a wait of ${expectedSeconds} s after the ${first.answer?.status}`,
    `the next attempt came after ${describeSeconds(delayMs / 1000)}`,
    [payout],
    { blamed: [second] },
  );
  return first.step === second.step ? delayMs / 1000 : 0;
}

/** Answers three new payouts with a 409, a 429 and a 503 that ask for `seconds`. */
async function sendIntoRetryAfter({ provider, client, newPayouts }: DrillStage, seconds: number): Promise<Payout[]> {
  const statuses = [409, 429, 503];
  const payouts = newPayouts(statuses.length);
  provider.onPayout = (payout, nth) =>
    nth === 0 ? answered(statuses[payouts.indexOf(payout)] as number, seconds) : SERVED;
  await client.run("send", payouts);
  return payouts;
}

const retryAfter: Drill = {
  rule: "client.retry-after",
  title: `a 409, a 429 and a 503 each ask for ${RETRY_AFTER_SECONDS} s`,
  ignoresLedger: true,
  mayOutlastStep: true,
  async run(stage) {
    const payouts = await sendIntoRetryAfter(stage, RETRY_AFTER_SECONDS);
    const isRetried = (): boolean => payouts.every((payout) => stage.provider.attempts(payout).length > 1);
    if (!isRetried()) await resume(stage, payouts);

    const delaySeconds = Math.max(...payouts.map((payout) => checkDelay(stage, payout, RETRY_AFTER_SECONDS)));
    if (!isRetried()) throw new Untested("The client did not post each payout again, so no wait could be measured.");
    if (delaySeconds === 0 || stage.faults.length > 0) return;

    // The delay may have been a fixed back-off, so the second Retry-After is longer than it.
    const longerSeconds = Math.floor(delaySeconds) + RETRY_AFTER_SECONDS;
    for (const payout of await sendIntoRetryAfter(stage, longerSeconds)) checkDelay(stage, payout, longerSeconds);
  },
};

export const attemptDrills: Drill[] = [key, keyAtMidnight, body, retryAfter];
