import { only, type SendsEvent } from "../history/events.ts";
import { evidenceIn } from "../history/trials.ts";
import type { Counts } from "./counts.ts";
import type { Exchanged, RunRecord, TrialRecord } from "./record.ts";

/** An effect that a 2xx confirmed to the caller, and that the count does not show. */
export interface MissingEffect {
  expected: SendsEvent;
  /** The requests that got the 2xx. */
  requests: Exchanged[];
}

const hasSuccessStatus = ({ end }: Exchanged): boolean =>
  end?.type === "reply" && end.status >= 200 && end.status < 300;

/**
 * Returns the effects that `trial` expected, that were confirmed, and that are missing. Two cases are left to the
 * contract: equal requests that the target merged, and another body under a used key.
 */
export function findMissingEffects(record: RunRecord, trial: TrialRecord, counts: Counts): MissingEffect[] {
  const trialRequests = only("request", trial.events).flatMap(({ id }) => record.requests.get(id) ?? []);
  // A request with an empty key has no scope, and a target may store that key like any other.
  const getKeyScope = ({ scope, carriers, request }: Exchanged): string | undefined =>
    scope ?? (carriers.length > 0 ? request.url : undefined);
  const isOtherBody = (request: Exchanged): boolean =>
    getKeyScope(request) !== undefined &&
    trialRequests.some(
      (other) =>
        other.id < request.id && getKeyScope(other) === getKeyScope(request) && other.marker !== request.marker,
    );

  const expectations = new Map(only("expected-sends", evidenceIn(trial.events)).map((event) => [event.marker, event]));
  return [...expectations.values()].flatMap((stated) => {
    const expected = stated.areRequestsEqual ? { ...stated, least: stated.least.slice(0, 1) } : stated;
    if (!counts.isShort(expected)) return [];
    const requests = trialRequests.filter(
      (request) => request.marker === expected.marker && hasSuccessStatus(request) && !isOtherBody(request),
    );
    const confirmedCount = new Set(requests.map(({ scope, id }) => scope ?? id)).size;
    return confirmedCount >= expected.least.length ? [{ expected, requests }] : [];
  });
}
