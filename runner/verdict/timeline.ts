import { describeSeconds } from "../../base/time.ts";
import { sendsIn } from "../history/breaks.ts";
import { only } from "../history/events.ts";
import type { Charge } from "./causes.ts";
import { tracedDeliveries } from "./deliveries.ts";
import { type Excess, excessOf, harmOf } from "./harm.ts";
import type { Exchanged, RunRecord, TrialRecord } from "./record.ts";
import type { Exchange, Moment, ScenarioResult, TimelineEvent, TracedDelivery } from "./report.ts";

const MAX_EXCHANGES = 60;
const MAX_FINDINGS = 12;
const MAX_EXCHANGES_NAMED = 20;

function exchangeOf({ label, at, until, marker, request, end }: Exchanged, n: number): Exchange {
  const ending =
    end?.type === "reply"
      ? { reply: { status: end.status, headers: end.headers, body: end.body } }
      : { error: end?.error };
  return { type: "exchange", n, label, at, until, marker, request, ...ending };
}

function momentsOf({ events }: TrialRecord): Moment[] {
  // A broken call tells of the clock itself, and says what that does to its leases.
  const isBroken = only("break", events).length > 0;
  let ahead = 0;
  return events.flatMap((event): Moment[] => {
    if (event.type === "fault") {
      const { at, label, isFault, step } = event;
      return [{ type: "moment", at, label, isFault, step }];
    }
    if (event.type !== "clock" || isBroken) return [];
    ahead += event.seconds;
    return [{ type: "moment", at: event.at, label: `clock moved to +${describeSeconds(ahead)}` }];
  });
}

/** The counts that tell what the deliveries do not, as where the work is a row in a database. */
function countsOf({ events, end, at: start }: TrialRecord, deliveries: TracedDelivery[], excesses: Excess[]): Moment[] {
  if (deliveries.some(({ isForbidden }) => isForbidden)) return [];
  const readings = only("reading", events).map((one) => ({ at: one.at, sends: sendsIn(one) }));
  if (readings.length === 0) {
    return excesses.map(({ markers, counted, allowed }) => {
      const label = `counted at the end: ${counted} for marker ${markers.join(" and ")}, expected ${allowed}`;
      return { type: "moment", at: end?.at ?? start, label, isForbidden: true };
    });
  }
  const isNews = (sends: number, nth: number): boolean =>
    sends > Math.max(deliveries.length > 0 ? 1 : 0, ...readings.slice(0, nth).map((one) => one.sends));
  const isNeverSent = readings.every(({ sends }) => sends === 0);
  return (isNeverSent ? readings.slice(-1) : readings.filter(({ sends }, nth) => isNews(sends, nth))).map(
    ({ at, sends }) => ({
      type: "moment",
      at,
      label: `sends counted: ${sends}`,
      ...(sends > 1 && { isForbidden: true }),
    }),
  );
}

/** The requests that a scenario is about, by id, with their numbers. */
function numbersOf({ events, end }: TrialRecord, named: number[]): Map<number, number> {
  const own = only("request", events).filter(({ marker }) => end?.focus === undefined || marker === end.focus);
  const all = [...new Set([...named, ...own.map(({ id }) => id)])].sort((a, b) => a - b);
  return new Map(all.map((id, at) => [id, at + 1]));
}

/** Those that a report shows. Of many, those that the findings name and both ends. */
function shownOf(numbers: Map<number, number>, named: number[]): Map<number, number> {
  const all = [...numbers.keys()];
  const kept = new Set(
    [...new Set([...named, ...all.slice(0, MAX_EXCHANGES - 10), ...all.slice(-10)])].slice(0, MAX_EXCHANGES),
  );
  return new Map([...numbers].filter(([id]) => kept.has(id)));
}

/** In order, and timed from the first. */
function timed(events: TimelineEvent[], beganAt: number): TimelineEvent[] {
  const start = Math.min(beganAt, ...events.map(({ at }) => at));
  const since = (time: number): number => Math.round((time - start) * 10) / 10;
  return events
    .sort((a, b) => a.at - b.at)
    .map((event) => ({ ...event, at: since(event.at), ...(event.type !== "moment" && { until: since(event.until) }) }));
}

/** A trial as a report shows it. */
export function scenarioResult(
  record: RunRecord,
  trial: TrialRecord,
  title: string,
  charge: Omit<Charge, "unclaimed">,
): ScenarioResult {
  const kept = charge.findings.slice(0, MAX_FINDINGS).map((found) => ({
    found,
    named: found.requests.slice(0, MAX_EXCHANGES_NAMED),
    excess: excessOf(record, trial, found),
  }));
  const [named, excesses] = [kept.flatMap((one) => one.named), kept.flatMap(({ excess }) => excess ?? [])];
  const numbers = numbersOf(trial, named);
  const shown = shownOf(numbers, named);
  const exchanges = [...shown].map(([id, n]) => exchangeOf(record.requests.get(id) as Exchanged, n));
  const byMarker = tracedDeliveries(record, exchanges, numbers, excesses);
  const deliveries = byMarker.flatMap((all) => all.slice(0, MAX_EXCHANGES));
  const leftOut = {
    requests: only("request", trial.events).filter(({ id }) => !shown.has(id)).length,
    deliveries: byMarker.flat().length - deliveries.length,
  };
  const more = charge.findings.length - kept.length;
  return {
    title,
    status: charge.status,
    reason: more > 0 ? `${more} more findings like these are left out.` : charge.reason,
    findings: kept.map(({ found, named, excess }) => ({
      code: found.code,
      expected: found.expected,
      seen: found.seen,
      exchanges: named.flatMap((id) => shown.get(id) ?? []),
      harm: harmOf(found, excess),
    })),
    events: timed(
      [...exchanges, ...momentsOf(trial), ...deliveries, ...countsOf(trial, deliveries, excesses)],
      trial.at,
    ),
    ...(leftOut.requests + leftOut.deliveries > 0 && { leftOut }),
    durationMs: Math.round((trial.end?.at ?? trial.at) - trial.at),
    ...Object.assign({}, ...only("exhibit", trial.events).map(({ fields }) => fields)),
  };
}
