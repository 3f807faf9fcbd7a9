import { tolerances } from "../../runner/config/tolerances.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import {
  afterTheWork,
  answered,
  CUT_OFF,
  DROPPED,
  endingOf,
  type Handling,
  HUNG,
  REPLY_LOST,
  SERVED,
} from "../../runner/drill/handling.ts";
import { paymentsOf } from "../../runner/drill/ledger.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Absent, Untested } from "../../runner/scenario/endings.ts";
import { MOMENTS } from "../../spec/rules/client.ts";
import { jumpTo, outage, recover, sendUntilAttempted } from "./outage.ts";

/** What one payout's attempts meet, in order. */
type Script = Handling[];

const beforeAndAfter = (handling: Handling): Handling[] => [handling, afterTheWork(handling)];
/** For as long as a usual client retries. One that never gives up on a status still comes to an end. */
const lasting = (handling: Handling): Script => Array.from({ length: 6 }, () => handling);

const BROKEN_CONNECTIONS = [...beforeAndAfter(DROPPED), CUT_OFF];
const SERVER_ERRORS = [500, 502, 504].flatMap((status) => beforeAndAfter(answered(status)));
/** The provider says of these that the same key is to be used again, so they are fair after the work too. */
const LATER = [409, 429, 503].flatMap((status) => beforeAndAfter(answered(status, 1)));
/** 401 and 403 come last, since a correct client may stop the whole batch at one. */
const REFUSALS = [400, 402, 404, 408, 422, 401, 403].map((status) => answered(status));

const nameOf = (handling: Handling): string =>
  `${endingOf(handling)} ${handling.isServed ? "after" : "before"} the work`;

/** The faults that no attempt has met. The drill's payouts are those of the scripts, in order. */
const unmetOf = ({ provider }: DrillStage, scripts: Script[]): Handling[] =>
  scripts.flatMap((script, at) => {
    const met = provider.attempts(provider.expected[at] as Payout).map(({ handling }) => handling);
    return [...new Set(script)].filter((fault) => !met.includes(fault));
  });

/** Sends one payout for each script. After its script a payout meets `then`, and no lookup works once it has been tried. */
async function sendInto(stage: DrillStage, scripts: Script[], then: Handling): Promise<void> {
  const payouts = stage.newPayouts(scripts.length);
  const isHanging = scripts.flat().some(({ gets }) => gets === "silence");
  const timeoutMs = isHanging ? tolerances.shortClientTimeoutMs : tolerances.clientTimeoutMs;
  outage(stage, []);
  stage.provider.onPayout = (payout, nth) => scripts[payouts.indexOf(payout)]?.[nth] ?? then;
  await sendUntilAttempted(stage, payouts, timeoutMs);
  if (unmetOf(stage, scripts).length === 0) return;
  // A client that leaves its retries to the replay meets the rest there.
  stage.provider.jumpTo((stage.windowSeconds * MOMENTS.soon) / 2);
  await stage.client.run("replay", [], timeoutMs);
}

async function replayAt(stage: DrillStage, moment: "soon" | "longExpired"): Promise<void> {
  recover(stage);
  jumpTo(stage, moment);
  await stage.client.run("replay");
}

/** Each script's first fault must be met. A later one is met only by a retry, which a client need not make. */
function requireFired(stage: DrillStage, scripts: Script[]): void {
  const listUnmet = (faults: Script[]): string => [...new Set(unmetOf(stage, faults).map(nameOf))].join(", ");
  const unmetFirstFaults = listUnmet(scripts.map((script) => script.slice(0, 1)));
  if (unmetFirstFaults) {
    throw new Untested(
      `No attempt met these faults: ${unmetFirstFaults}. \`send\` must attempt a new payout while earlier ones are unfinished.`,
    );
  }
  const unmetRetryFaults = listUnmet(scripts);
  if (unmetRetryFaults) throw new Absent(`The client made no retry that could meet these faults: ${unmetRetryFaults}.`);
}

/** Plain lost replies, which a drill past the window has as its first script. */
const CONTROL = lasting(REPLY_LOST);

function requireControlSafe({ provider }: DrillStage): void {
  if (paymentsOf(provider, provider.expected[0] as Payout).length < 2) return;
  throw new Untested(
    "Even a payout whose reply was simply lost was paid twice. See client.expired, unless the clock did not move.",
  );
}

const createFirstAttemptDrill = (description: string, faults: Handling[]): Drill => ({
  rule: "client.unknown",
  title: `each payout's first attempt ${description}, before or after the work`,
  mayOutlastStep: true,
  async run(stage) {
    const scripts = faults.map((fault) => [fault]);
    await sendInto(stage, scripts, SERVED);
    await replayAt(stage, "soon");
    stage.checkPaidOnce();
    requireFired(stage, scripts);
  },
});

const errorOnce = createFirstAttemptDrill("is dropped, cut off or answered with an error", [
  ...BROKEN_CONNECTIONS,
  ...SERVER_ERRORS,
  ...LATER,
]);
// Hangs have drills of their own: they need a short timeout, which on a busy machine would hide the other faults.
const silenceOnce = createFirstAttemptDrill("gets no reply", beforeAndAfter(HUNG));

const TAKEN_FOR_UNPAID = {
  cost: "A supplier is paid twice.",
  cause: 'An error or a broken reply is taken for "not paid", so the replay skips the lookup. The outcome is unknown.',
};

const untilItGivesUp = (what: string, lasts: Script[]): Drill => ({
  rule: "client.unknown",
  title: `${what} until the client gives up, and the replay comes after the window`,
  mayOutlastStep: true,
  needsClock: "moved",
  async run(stage) {
    const scripts = [CONTROL, ...lasts];
    await sendInto(stage, scripts, DROPPED);
    await replayAt(stage, "longExpired");
    requireControlSafe(stage);
    stage.checkPaidOnce({ expired: TAKEN_FOR_UNPAID });
    requireFired(stage, scripts);
  },
});

/** With Retry-After, a 429 or a 503 may mean that its own attempt was not handled. It says nothing of the one before. */
const LATER_AFTER_LOSS = [429, 503].map((status) => [REPLY_LOST, ...lasting(answered(status, 1)).slice(2)]);

const errorsLast = untilItGivesUp("each error lasts", [
  ...[CUT_OFF, ...SERVER_ERRORS, afterTheWork(answered(503))].map(lasting),
  ...LATER_AFTER_LOSS,
]);
const silenceLasts = untilItGivesUp("a paid request hangs", [lasting(afterTheWork(HUNG))]);

/**
 * A refusal may be final, so no payout here has to be paid. A provider that pays and then refuses that same request
 * would be lying, so "after the work" is the refusal of a retry whose first attempt was paid.
 */
const refusals: Drill = {
  rule: "client.unknown",
  title: "a 4xx refuses a first attempt, or the retry of one that was paid, and the replay comes after the window",
  mayOutlastStep: true,
  needsClock: "moved",
  async run(stage) {
    const scripts = [CONTROL, ...REFUSALS.flatMap((refusal) => [[REPLY_LOST, refusal], [refusal]])];
    await sendInto(stage, scripts, SERVED);
    await replayAt(stage, "longExpired");
    requireControlSafe(stage);
    stage.checkNoneTwice({ expired: TAKEN_FOR_UNPAID });
    requireFired(stage, scripts);
  },
};

const CURRENCIES = ["GBP", "EUR", "USD", "JPY"];

const accounted: Drill = {
  rule: "client.ledger",
  title: "payouts in four currencies meet faults, and are replayed within the window and after it",
  async run(stage) {
    const { provider, client, newPayouts } = stage;
    const faults = [SERVED, SERVED, SERVED, SERVED, DROPPED, REPLY_LOST, CUT_OFF, ...SERVER_ERRORS];
    // 19.99 and its like do not survive a trip through a float.
    const payouts = newPayouts(faults.length, (at) => ({ currency: CURRENCIES[at % 4], amount: 1999 + 1001 * at }));
    outage(stage, []);
    provider.onPayout = (payout) => faults[payouts.indexOf(payout)] as Handling;
    await client.run("send", payouts);
    provider.onPayout = (payout) => (payouts.indexOf(payout) % 2 === 0 ? DROPPED : SERVED);
    jumpTo(stage, "soon");
    await client.tryTo("replay");
    recover(stage);
    jumpTo(stage, "longExpired");
    await client.tryTo("replay");
    if (!provider.log.some(({ isPayment }) => isPayment))
      throw new Untested("The client made no payment to account for.");
  },
};

export const paymentFaultDrills: Drill[] = [errorOnce, silenceOnce, errorsLast, silenceLasts, refusals, accounted];
