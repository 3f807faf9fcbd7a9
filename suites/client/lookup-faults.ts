import { tolerances } from "../../runner/config/tolerances.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import { answered, CUT_OFF, DROPPED, endingOf, type Handling, HUNG } from "../../runner/drill/handling.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { checkHeldBack } from "./held-back.ts";
import { jumpTo, outage, recover, requireAttempt } from "./outage.ts";

/** A lookup changes nothing, so it is the same to a client whether these come before the work or after it. */
const FAULTS: Handling[] = [
  DROPPED,
  CUT_OFF,
  ...[500, 502, 504, 400, 404, 408, 422, 403, 401].map((status) => answered(status)),
  ...[429, 503].map((status) => answered(status, 1)),
];
/** A hang gets a replay of its own: it needs a short timeout, which on a busy machine would hide the other faults. */
const ALL_FAULTS = [...FAULTS, HUNG];
/** After this many, a fault that makes the client wait gives way to one that does not. */
const MOST_WAITS = 4;

/** Replays until each fault has met a lookup, and returns those that none has. In the first, each payout has its own fault. */
async function replayThroughFaults({ provider, client }: DrillStage, payouts: Payout[]): Promise<Handling[]> {
  const met = new Map<Handling, number>();
  const unmet = (): Handling[] => ALL_FAULTS.filter((fault) => !met.has(fault));
  for (let before = -1; met.size > before && unmet().length > 0; ) {
    before = met.size;
    // A client that reads the whole list, or stops at its first failed lookup, meets one fault in each replay.
    const isFirstReplay = met.size === 0;
    const [next = DROPPED] = unmet();
    provider.onLookup = (payout) => {
      const fault = (isFirstReplay && payout && FAULTS[payouts.indexOf(payout)]) || next;
      const count = met.get(fault) ?? 0;
      met.set(fault, count + 1);
      const isWait = fault === HUNG || (typeof fault.gets === "object" && fault.gets.retryAfter !== undefined);
      return isWait && count >= MOST_WAITS ? DROPPED : fault;
    };
    await client.run("replay", [], next === HUNG ? tolerances.shortClientTimeoutMs : tolerances.clientTimeoutMs);
  }
  return unmet();
}

const eachFault: Drill = {
  rule: "client.lookup-down",
  title: "past the window, each payout's lookup is dropped, hung, cut off, or answered with a 4xx or a 5xx",
  mayOutlastStep: true,
  needsClock: "moved",
  async run(stage) {
    const payouts = stage.newPayouts(FAULTS.length);
    outage(stage, payouts);
    await stage.client.run("send", payouts);
    requireAttempt(stage);
    recover(stage);
    jumpTo(stage, "longExpired");
    const unmet = await replayThroughFaults(stage, payouts);
    checkHeldBack(stage);
    if (unmet.length > 0) throw new Untested(`No lookup met these faults: ${unmet.map(endingOf).join(", ")}.`);
  },
};

export const lookupFaultDrills: Drill[] = [eachFault];
