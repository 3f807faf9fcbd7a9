import { type EventOf, only, type RunEvent } from "./events.ts";

/** A trial's events, less what it expected while a hold that then broke was thought to last. */
export function evidenceIn(events: readonly RunEvent[]): RunEvent[] {
  const broke = events.findIndex((event) => event.type === "hold" && event.state === "broke");
  if (broke < 0) return [...events];
  const began = events.slice(0, broke).findLastIndex(({ type }) => type === "hold");
  return events.filter(
    ({ type }, at) => at < began || at > broke || (type !== "expectation" && type !== "expected-sends"),
  );
}

export const findingsIn = (events: readonly RunEvent[]): EventOf<"expectation">[] =>
  only("expectation", evidenceIn(events));

/** What a trial saw that a second try might not, unless it also found something that settles the matter. */
export function doubtIn(events: readonly RunEvent[]): string | undefined {
  const findings = findingsIn(events);
  if (findings.some(({ mayRetry, detail }) => !mayRetry && !detail)) return undefined;
  const [end] = only("end", events);
  return findings.find(({ mayRetry }) => mayRetry)?.seen ?? (end?.mayRetry ? end.untested : undefined);
}
