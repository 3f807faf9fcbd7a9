import { type EventOf, only } from "../history/events.ts";
import type { Harmful } from "./harm.ts";
import type { RunRecord, TrialRecord } from "./record.ts";

type DeliveryRecord = EventOf<"delivery">;

/** A delivery that reused the forwarded key of an earlier delivery of the same call. */
export interface KeyReuse {
  /** The JSON pointer at which the two requests differ. Absent if they are equal. */
  difference?: string;
  route: string;
  /** The ids of the call's requests up to the reuse. */
  requestIds: number[];
}

/** Returns each reuse of a forwarded key by the first call of `trial` and its retries. `deliveries` are keyed by id. */
export function findKeyReuses(
  record: RunRecord,
  trial: TrialRecord,
  deliveries: Map<number, DeliveryRecord>,
): KeyReuse[] {
  const marker = only("request", trial.events)[0]?.marker;
  const requests = marker === undefined ? [] : (record.byMarker.get(marker) ?? []);
  // A delivery without any marker, such as the creation of a customer, can only be attributed by its time.
  const isOwnDelivery = ({ mentions, at }: DeliveryRecord): boolean =>
    mentions.length > 0
      ? mentions.some((mention) => mention.marker === marker)
      : requests.some((request) => request.at <= at && at <= request.until);

  return [...deliveries.values()].flatMap((delivery) => {
    const { keyCheck, route, at } = delivery;
    if (!keyCheck || !("firstDeliveryId" in keyCheck) || !isOwnDelivery(delivery)) return [];
    const firstDelivery = deliveries.get(keyCheck.firstDeliveryId);
    if (!firstDelivery || !isOwnDelivery(firstDelivery)) return [];
    const requestIds = requests.filter((request) => request.at <= at).map(({ id }) => id);
    return [{ route, requestIds, difference: keyCheck.result === "mismatch" ? keyCheck.difference : undefined }];
  });
}

/** Returns the finding of forward.stable for `reuses`, if there is one. `fault` describes the experiment's fault. */
export function findUnstableRequest(reuses: KeyReuse[], fault: string): Harmful | undefined {
  const reuse = reuses.find(({ difference }) => difference !== undefined);
  if (!reuse) return undefined;
  return {
    code: "forwarded-request-changed",
    expected: "the same request under the same forwarded key",
    seen: `A later attempt of ${reuse.route} differed from the first in ${reuse.difference}, and got 400, after ${fault}.`,
    requests: reuse.requestIds,
    traits: [],
  };
}

/** Returns the deliveries that carried a forwarded key, by id. */
export function getKeyedDeliveries({ events }: RunRecord): Map<number, DeliveryRecord> {
  return new Map(only("delivery", events).flatMap((event) => (event.keyCheck ? [[event.id, event]] : [])));
}

/** Returns why forward.stable does not apply to the operation of `record`, whatever its experiments show. */
export function getForwardExemption(record: RunRecord): string | undefined {
  if (only("sink-terms", record.events)[0]?.otherBody === "replay")
    return "The downstream does not compare requests (`sink.otherBody` is replay).";
  const forwardsKey = [...getKeyedDeliveries(record).values()].some(
    ({ mentions }) => mentions.length === 0 || mentions.some(({ marker }) => record.byMarker.has(marker)),
  );
  return forwardsKey ? undefined : "The target forwards no key to the sink (see `sink.key`).";
}
