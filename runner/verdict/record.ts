import { type EventOf, only, type PlanEvent, type RunEvent } from "../history/events.ts";
import { Tally } from "../history/tally.ts";

/** A request with what became of it. */
export interface Exchanged extends EventOf<"request"> {
  until: number;
  end?: EventOf<"reply" | "no-reply">;
  /** How far the target's clock had been moved by then, in seconds. */
  ahead: number;
}

export interface TrialRecord extends Omit<EventOf<"begin">, "type"> {
  /** Its own events, and the jumps of the clock during it. */
  events: RunEvent[];
  end?: EventOf<"end">;
}

/** A history, sorted for look-up. */
export interface RunRecord {
  events: readonly RunEvent[];
  plan: PlanEvent;
  trials: Map<number, TrialRecord>;
  requests: Map<number, Exchanged>;
  /** The same requests, by their markers. */
  byMarker: Map<string, Exchanged[]>;
  tally: Tally;
  /** `effects` was never seen to count past 1. */
  isCountSaturated: boolean;
}

/** For a history that is still growing. Each call sorts in the events that were added since the last. */
export function recorderOf(events: readonly RunEvent[]): () => RunRecord {
  const [plan] = only("plan", events);
  if (!plan) throw new Error("A history starts with its plan.");
  const record: RunRecord = {
    events,
    plan,
    trials: new Map(),
    requests: new Map(),
    byMarker: new Map(),
    tally: new Tally(),
    isCountSaturated: false,
  };
  const { trials, requests, byMarker, tally } = record;
  let [ahead, sorted] = [0, 0];

  const sortIn = (event: RunEvent): void => {
    tally.apply(event);
    if (event.type === "count-saturated") record.isCountSaturated = true;
    if (event.type === "begin") trials.set(event.trial, { ...event, events: [] });
    if (event.type === "end") Object.assign(trials.get(event.trial) ?? {}, { end: event });
    if ("trial" in event) trials.get(event.trial)?.events.push(event);
    if (event.type === "request") {
      const [request, alike] = [{ end: undefined, until: event.at, ahead, ...event }, byMarker.get(event.marker) ?? []];
      requests.set(event.id, request);
      alike.push(request);
      byMarker.set(event.marker, alike);
    }
    if (event.type === "reply" || event.type === "no-reply") {
      Object.assign(requests.get(event.request) ?? {}, { end: event, until: event.at });
    }
    if (event.type === "clock") {
      ahead += event.seconds;
      for (const trial of trials.values()) if (!trial.end) trial.events.push(event);
    }
  };
  return () => {
    while (sorted < events.length) sortIn(events[sorted++] as RunEvent);
    return record;
  };
}

export const recordOf = (events: readonly RunEvent[]): RunRecord => recorderOf(events)();

/** The tries of one scenario, in order. */
export const trialsOf = ({ trials }: RunRecord, scenario: number | undefined): TrialRecord[] =>
  [...trials.values()].filter((trial) => trial.scenario === scenario);
