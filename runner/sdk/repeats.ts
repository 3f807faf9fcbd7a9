import { type Attempt, type Call, keyValuesOf } from "./calls.ts";
import { describeFault, leavesUnknown } from "./script.ts";

/** An attempt that followed a fault. */
export interface Repeat {
  call: Call;
  attempt: Attempt;
  /** Counts the attempts of its request, from 1. */
  nth: number;
  previous: Attempt;
  /** The first earlier attempt whose work may have been done. There is none after only a 429. */
  original?: Attempt;
}

export function repeatsOf(calls: Call[]): Repeat[] {
  return calls.flatMap((call) =>
    call.requests.flatMap((attempts) =>
      attempts.slice(1).map((attempt, at) => ({
        call,
        attempt,
        nth: at + 2,
        previous: attempts[at] as Attempt,
        original: attempts.slice(0, at + 1).find(({ fault }) => leavesUnknown(fault)),
      })),
    ),
  );
}

export const haveSameKey = (one: Attempt, other: Attempt): boolean =>
  one.keys.length > 0 && keyValuesOf(one).every((key) => keyValuesOf(other).includes(key));

/** A PUT that names its resource needs no key, if the server holds to HTTP. */
export const isSamePut = (one: Attempt, other: Attempt): boolean =>
  [one, other].every(({ request, keys }) => request.method === "PUT" && keys.length === 0) &&
  one.request.url === other.request.url;

export const describeKey = (attempt: Attempt): string =>
  attempt.keys.length === 0 ? "no key" : `the key ${keyValuesOf(attempt).join(" and ")}`;

export function describeRepeat({ nth, previous: { fault, hasTimedOut, isReused } }: Repeat): string {
  if (!fault || fault.kind === "status") return `Attempt ${nth}${fault ? `, after ${describeFault(fault)},` : ""}`;
  const what = fault.kind !== "silence" ? describeFault(fault) : hasTimedOut ? "a timeout" : "silence and a reset";
  return `Attempt ${nth}, after ${what}${isReused ? " (the connection was kept alive from an earlier request)" : ""},`;
}
