import { describeMs } from "../../base/time.ts";
import type { ExchangeOutline, Outlined, TracedDelivery } from "../../runner/verdict/report.ts";
import { describeDelivery, outcomeOf } from "../wording.ts";

const SHOWN_OWNERS = 3;

export const endOf = (exchange: ExchangeOutline): string =>
  `${outcomeOf(exchange)}, after ${describeMs(Math.max(0, exchange.until - exchange.at))}`;

/** Whose send it is. An older report has only the marker to tell by. */
function ownerOf({ owners, marker, at }: TracedDelivery, ends: Map<number, number>): string {
  if (!owners) return `of marker ${marker}`;
  const [first] = owners;
  if (first === undefined) return "from another scenario's call";
  if (owners.length > SHOWN_OWNERS) return `during one of ${owners.length} requests`;
  return `${(ends.get(first) ?? at) < at ? "after" : "during"} ${owners.map((n) => `#${n}`).join(" or ")}`;
}

/** Each delivery in words: what it was, which of its call's sends, and whose. */
export function sendLabels(events: Outlined[]): Map<TracedDelivery, string> {
  const ends = new Map(events.flatMap((one) => (one.type === "exchange" ? [[one.n, one.until] as const] : [])));
  const counts = new Map<string, number>();
  const labelOf = (delivery: TracedDelivery): string => {
    const sum = `${delivery.marker} ${delivery.route}`;
    const nth = delivery.outcome === "sent" ? (counts.get(sum) ?? 0) + 1 : 0;
    if (nth > 0) counts.set(sum, nth);
    const name = delivery.isForbidden ? (nth === 2 ? "SECOND SEND" : "FORBIDDEN SEND") : "send";
    const place = nth > (delivery.isForbidden ? 2 : 1) ? ` (delivery ${nth} of this call)` : "";
    return `${describeDelivery(delivery).replace(/^send/, name + place)}, ${ownerOf(delivery, ends)}`;
  };
  return new Map(events.flatMap((one) => (one.type === "delivery" ? [[one, labelOf(one)] as const] : [])));
}
