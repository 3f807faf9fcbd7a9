import { FAULTS, type FaultName, sendsIn } from "../history/breaks.ts";
import { only } from "../history/events.ts";
import { isSameBreak, type Outcome } from "./breaks.ts";
import type { RunRecord } from "./record.ts";
import type { BrokenCall, Outlined, Recovery, TimelineEvent } from "./report.ts";
import { scenarioResult } from "./timeline.ts";

function outlineOf(event: TimelineEvent): Outlined {
  if (event.type !== "exchange") return event;
  const { request, reply, ...outline } = event;
  return { ...outline, ...(reply && { reply: { status: reply.status } }) };
}

function brokenCall(record: RunRecord, { trial, wrongs }: Outcome): BrokenCall {
  const charge = { status: "fail" as const, findings: wrongs.map(({ found }) => found) };
  const { findings, events, leftOut } = scenarioResult(record, trial, "", charge);
  const sends = Math.max(0, ...only("reading", trial.events).map(sendsIn));
  return { sends, findings, events: events.map(outlineOf), leftOut };
}

/** Of each break the try that says most: one that went wrong, or else one that was whole. */
function tellingOf(outcomes: Outcome[]): Outcome[] {
  const weightOf = ({ wrongs, isWhole }: Outcome): number => 2 * wrongs.length + Number(isWhole);
  return oneOfEachBreak(outcomes.toSorted((a, b) => weightOf(b) - weightOf(a)));
}

const oneOfEachBreak = (outcomes: Outcome[]): Outcome[] =>
  outcomes.filter((one, at) => outcomes.findIndex((other) => isSameBreak(one.break, other.break)) === at);

/** The steps of a call by the faults that each met. `failed` lists the rules that the report fails. */
export function recoveryOf(record: RunRecord, outcomes: Outcome[], failed: string[]): Recovery | undefined {
  const survey = only("steps", record.events).at(-1);
  if (!survey || outcomes.length === 0) return undefined;
  const tried = oneOfEachBreak(outcomes);
  const hasFired = (one: Outcome): boolean =>
    outcomes.some((other) => other.isWhole && isSameBreak(one.break, other.break));
  const cellOf = (own: Outcome[]): string => {
    const rules = [...new Set(own.flatMap(({ wrongs }) => wrongs.map(({ rule }) => rule)))];
    if (rules.length === 0 && own.some(({ isQueued }) => isQueued)) return "not judged";
    if (rules.length === 0) return own.every(hasFired) ? "ok" : "did not fire";
    return rules.filter((rule) => failed.includes(rule)).join(", ") || "not judged";
  };
  const byFault = <T>(step: number, tell: (own: Outcome[]) => T): Partial<Record<FaultName, T>> =>
    Object.fromEntries(
      FAULTS.flatMap((fault) => {
        const own = outcomes.filter((one) => one.break.fault === fault && one.break.step === step);
        return own.length > 0 ? [[fault, tell(own)]] : [];
      }),
    );
  return {
    fired: tried.filter(hasFired).length,
    tried: tried.length,
    totalSteps: survey.total,
    steps: survey.steps.map(({ dependency, name, nth, of }, at) => ({
      dependency,
      name,
      nth,
      of,
      faults: byFault(at + 1, cellOf),
      calls: byFault(at + 1, (own) => tellingOf(own).map((one) => brokenCall(record, one))),
    })),
  };
}

export function recoveryNotes({ events }: RunRecord): string[] {
  const [survey, deaths] = [only("steps", events).at(-1), only("died", events)];
  return [
    survey && survey.total > survey.steps.length
      ? `A call and its repeat have ${survey.total} steps, so a sample of ${survey.steps.length} was broken.`
      : [],
    deaths[0]
      ? `The target died or stopped serving after ${deaths.length} of the faults, and was started again. The first: ${deaths[0].of}.`
      : [],
  ].flat();
}

export function leasesNotShown({ events }: RunRecord, outcomes: Outcome[]): string[] {
  if (outcomes.every(({ hasLapsed, isUnsettled, isQueued }) => hasLapsed && !isUnsettled && !isQueued)) return [];
  const isSilent =
    only("lapsed", events).some(({ ifClockWorks }) => ifClockWorks) && only("clock-works", events).length === 0;
  return [
    isSilent
      ? "Leases: `clock` was not seen to move the target's time, or to age any record. Have it answer with the target's time."
      : "Leases: no retry was made after the target's locks would have expired. Set `clock`. --thorough and `certify` wait 65 s.",
  ];
}
