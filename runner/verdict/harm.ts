import { type ExpectationEvent, type Harm, only } from "../history/events.ts";
import { Counts } from "./counts.ts";
import type { RunRecord, TrialRecord } from "./record.ts";
import type { Found } from "./sends.ts";

export type Harmful = Found & Pick<ExpectationEvent, "harm">;

/** More deliveries than some markers were allowed between them. */
export interface Excess {
  markers: string[];
  counted: number;
  allowed: number;
}

const isAboutSends = ({ expected }: Found): boolean => expected.startsWith("sends ");
/** A reply that is plainly a new send's shows a send too many, even where sends are not counted. */
const isExtra = ({ harm, traits, seen }: Harmful): boolean =>
  harm === "extra send" || traits.includes("second send") || seen.startsWith("a new send");
const sum = (numbers: number[]): number => numbers.reduce((all, one) => all + one, 0);

/** How many deliveries a finding's calls were allowed, if it is about their having made more. */
export function excessOf(record: RunRecord, trial: TrialRecord, found: Harmful): Excess | undefined {
  if (!record.plan.counter || !(isExtra(found) || isAboutSends(found))) return undefined;
  const [counts, requests] = [new Counts(record), found.requests.flatMap((id) => record.requests.get(id) ?? [])];
  const markers = [...new Set(requests.map(({ marker }) => marker))];
  const counted = sum(markers.map(counts.deliveries));
  const stated = markers.map((marker) => only("expected-sends", trial.events).findLast((one) => one.marker === marker));
  const most = sum(stated.map((one) => (one ? counts.most(one) : Number.POSITIVE_INFINITY)));
  if (counted > most) return { markers, counted, allowed: most };
  if (!isExtra(found)) return undefined;

  // The scenario named no count, so each key is allowed one send.
  const shapes = new Map(
    requests.flatMap(({ scope, id, shape }) => (shape === undefined ? [] : [[scope ?? id, shape]])),
  );
  const allowed = sum([...shapes.values()].map((shape) => Math.max(1, counts.unit(shape))));
  return counted > allowed ? { markers, counted, allowed } : undefined;
}

export function harmOf(found: Harmful, excess: Excess | undefined): Harm | undefined {
  if (found.harm) return found.harm;
  if (found.code === "missing-effect") return "lost send";
  if (excess || isExtra(found)) return "extra send";
  return isAboutSends(found) ? "lost send" : undefined;
}
