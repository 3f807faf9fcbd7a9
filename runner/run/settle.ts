import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { tolerances } from "../config/tolerances.ts";
import { only } from "../history/events.ts";
import { evidenceIn } from "../history/trials.ts";
import { settleMsAfter } from "../scenario/sends.ts";
import { Counts } from "../verdict/counts.ts";
import { findMissingEffects } from "../verdict/missing-effects.ts";
import { type RunRecord, trialsOf } from "../verdict/record.ts";
import { markersToCount } from "../verdict/sends.ts";
import type { Running } from "./shared.ts";

/** The markers whose sends are still missing: those that a 2xx confirmed, and those of a scenario with no other finding. */
function dueIn(record: RunRecord): string[] {
  if (only("loss", record.events).length > 0) return [];
  const counts = new Counts(record);
  return record.plan.scenarios
    .flatMap((_, index) => trialsOf(record, index).at(-1) ?? [])
    .flatMap((trial) => {
      const evidence = evidenceIn(trial.events);
      return only("expectation", evidence).length > 0
        ? findMissingEffects(record, trial, counts).map(({ expected }) => expected)
        : only("expected-sends", evidence).filter((expected) => counts.isShort(expected));
    })
    .map(({ marker }) => marker);
}

const lastCountedAt = ({ requests, trials }: RunRecord): number =>
  [...requests.values()].reduce(
    (last, { trial, until }) => (trials.get(trial)?.isCounted ? Math.max(last, until) : last),
    0,
  );

/** Gives late deliveries their time, not before `earliest`, and waits for those that are due while more keep coming. */
export async function settle(
  { access: { count, history, learnt, settings }, plan: { thorough }, record }: Running,
  earliest: number,
): Promise<void> {
  if (!count) return;
  const restMs = thorough ? tolerances.thoroughSettleMs : settleMsAfter(learnt.lagMs);
  await sleep(Math.max(0, Math.max(earliest, lastCountedAt(record()) + restMs) - performance.now()));

  // The sink's deliveries are in the history already.
  const isAsked = only("plan", history.events)[0]?.counter === "effects";
  const read = async (markers: () => string[]): Promise<void> => {
    if (isAsked)
      await pLimit(4).map(new Set(markers()), async (marker) =>
        history.add({ type: "count", marker, count: await count(marker) }),
      );
  };
  const readAll = (): Promise<void> => {
    history.add({ type: "counting-ended" });
    return read(() => markersToCount(record(), settings.contract));
  };
  await readAll();

  const patienceMs = learnt.lagMs > 0 ? tolerances.deliveryMs + 2 * learnt.lagMs : tolerances.settleMs;
  let due = dueIn(record());
  if (due.length === 0) return;
  for (let cameAt = performance.now(); due.length > 0 && performance.now() < cameAt + patienceMs; ) {
    await sleep(tolerances.countPollMs);
    await read(() => due);
    const left = dueIn(record());
    if (left.length < due.length) cameAt = performance.now();
    due = left;
  }
  await readAll();
}
