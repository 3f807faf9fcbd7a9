import type { Delivery } from "../history/tally.ts";
import type { Excess } from "./harm.ts";
import type { Exchanged, RunRecord } from "./record.ts";
import type { Exchange, TracedDelivery } from "./report.ts";

/**
 * The requests that can have caused each of a marker's deliveries: those that were open then, or else the latest. One
 * that stands still at a held delivery causes no other.
 */
function ownersOf(deliveries: Delivery[], requests: Exchanged[]): Exchanged[][] {
  const heldUntil = new Map<Exchanged, number>();
  return deliveries.map(({ at, until }) => {
    const earlier = requests.filter((one) => one.at <= at);
    const open = earlier.filter((one) => !one.end || one.until >= at);
    const moving = open.filter((one) => (heldUntil.get(one) ?? 0) <= at);
    const owners = [moving, open].find(({ length }) => length > 0) ?? earlier.slice(-1);
    if (owners.length === 1) heldUntil.set(owners[0] as Exchanged, until);
    return owners;
  });
}

/** Marks the sends after the last that was allowed. Each route that is counted apart has the whole allowance. */
function markForbidden(all: TracedDelivery[], { markers, allowed }: Excess): void {
  const sends = all.filter(({ marker, outcome }) => outcome === "sent" && markers.includes(marker));
  const counts = new Map<string | undefined, number>();
  for (const send of sends.sort((a, b) => a.at - b.at)) {
    const nth = (counts.get(send.route) ?? 0) + 1;
    counts.set(send.route, nth);
    if (nth > allowed) send.isForbidden = true;
  }
}

/** For each marker of these exchanges, its deliveries. `numbers` gives a request's `n` by its id. */
export function tracedDeliveries(
  { tally, byMarker }: RunRecord,
  exchanges: Exchange[],
  numbers: Map<number, number>,
  excesses: Excess[],
): TracedDelivery[][] {
  if (tally.heard === 0) return [];
  const all = [...new Set(exchanges.map(({ marker = "" }) => marker))].map((marker) => {
    const deliveries = tally.deliveries(marker);
    return ownersOf(deliveries, byMarker.get(marker) ?? []).map((owners, at) => ({
      ...(deliveries[at] as Delivery),
      owners: owners.flatMap(({ id }) => numbers.get(id) ?? []),
    }));
  });
  for (const excess of excesses) markForbidden(all.flat(), excess);
  return all;
}
