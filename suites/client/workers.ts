import { tolerances } from "../../runner/config/tolerances.ts";
import type { Drill, DrillStage } from "../../runner/drill/drill.ts";
import { paymentsOf } from "../../runner/drill/ledger.ts";
import type { Payout } from "../../runner/drill/provider.ts";
import { RequestBarrier } from "../../runner/drill/request-barrier.ts";
import { WriteBarrier } from "../../runner/drill/write-barrier.ts";
import { Untested } from "../../runner/scenario/endings.ts";
import { probeKeySource } from "./key-source.ts";
import { requirePaid } from "./same-lines.ts";

const MIN_RACES = 2;
const MAX_RACES = 16;
const REDIS_RACES = 3;
const PAYOUTS_PER_RACE = 40;

const GENERATED_KEYS =
  "The client's keys are not derived from the payout, and the two processes could not be held between reading and " +
  "storing one. None paid twice, but that may be chance. Derive the key from the payout's id, or store it in Redis and pass --redis.";
const NO_OVERLAP =
  "The two processes were never seen to work on one payout at once, and the client keeps no state that onceproof " +
  "can reset. Keep its state in ONCEPROOF_STATE, or in Redis and pass --redis.";
const EXTERNAL_STORE =
  "Two workers: the client made the same keys from empty state. If it reads them from a store outside ONCEPROOF_STATE " +
  "and --redis, a collision there was a matter of chance.";

const hasDuplicate = ({ provider }: DrillStage): boolean =>
  provider.expected.some((payout) => paymentsOf(provider, payout).length > 1);

/**
 * Races two processes on a batch. Each request is held until the other process has made its counterpart, so that both
 * go on together. With `pairsAnyAttempts`, attempts at different payouts pair too, which keeps in step two processes
 * that skip each other's payouts. Returns whether both had a request about one payout in flight at once.
 */
async function raceAtProvider(stage: DrillStage, loadMs: number, pairsAnyAttempts: boolean): Promise<boolean> {
  const { provider, client, newPayouts } = stage;
  const barrier = new RequestBarrier(loadMs);
  provider.onLookup = (payout) => ({ isServed: true, after: barrier.waitForPeer(`lookup ${payout?.id}`, payout) });
  provider.onPayout = (payout) => ({
    isServed: true,
    after: barrier.waitForPeer(pairsAnyAttempts ? "attempt" : `attempt ${payout.id}`, payout),
  });
  await client.sendTwiceAtOnce(newPayouts(PAYOUTS_PER_RACE), loadMs);
  return barrier.hasOverlap;
}

/** Races two processes on one payout at a time, with their Redis writes held. Returns whether they contended for a key. */
async function raceInRedis(stage: DrillStage, loadMs: number): Promise<boolean> {
  const { provider, client, newPayouts, redis } = stage;
  let wasContended = false;
  for (let raceCount = 0; redis && raceCount < REDIS_RACES && !hasDuplicate(stage); raceCount++) {
    const [payout] = newPayouts(1) as [Payout];
    const barrier = new WriteBarrier(loadMs);
    const removeBarrier = redis.intercept(barrier);
    await client.sendTwiceAtOnce([payout], loadMs, () => barrier.open("diverged")).finally(removeBarrier);
    wasContended ||= paymentsOf(provider, payout).some(({ key }) => key && barrier.wasContended(key));
  }
  return wasContended;
}

export const twoWorkers: Drill = {
  rule: "client.workers",
  title: "two processes with one state folder are given the same lines at once",
  isLate: true,
  async run(stage) {
    const { source, hasVisibleState, sendMs } = await probeKeySource(stage);
    const loadMs = Math.min(1.5 * sendMs, tolerances.workersLoadMs);
    const isDerived = source === "template" || (source === "reproducible" && hasVisibleState);
    const isDecided = isDerived || (await raceInRedis(stage, loadMs));

    const deadlineMs = performance.now() + tolerances.workersRaceMs;
    let hasOverlap = false;
    for (let raceCount = 0; raceCount < (isDecided ? MIN_RACES : MAX_RACES) && !hasDuplicate(stage); raceCount++) {
      if (raceCount >= MIN_RACES && performance.now() > deadlineMs) break;
      if (await raceAtProvider(stage, loadMs, raceCount % 2 === 1)) hasOverlap = true;
    }
    // The rule's own cause is the true one here.
    stage.checkNoneTwice({ anotherKey: { cause: undefined } });
    requirePaid(stage, stage.provider.expected);
    if (!isDecided && source === "generated") throw new Untested(GENERATED_KEYS);
    if (!isDecided && !hasOverlap) throw new Untested(NO_OVERLAP);
    if (source === "reproducible") stage.notShown.push(EXTERNAL_STORE);
  },
};
