import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, pointerTo } from "../../base/json.ts";
import type { SinkTerms } from "../config/sink-options.ts";
import type { KeyCheck } from "../history/events.ts";
import type { Incoming } from "../http/client.ts";

export const MAX_KEY_LENGTH = 255;

/** A request, or one item of a batch, that carries a forwarded key. */
export interface KeyedRequest {
  key: string;
  /** A hash of the request's credentials. Each account has its own keys. */
  account?: string;
  /** The method and the path, without ids. */
  route: string;
  /** Returns the method, path, query and body that a retry must repeat. It is called only if the key is used again. */
  getContent(): Json;
}

export interface KeyRecord {
  deliveryId: number;
  request: KeyedRequest;
  createdAtSeconds: number;
  isInFlight: boolean;
  /** The response that a repeat gets. */
  response?: Incoming;
}

/** Returns the JSON pointer of the first value in which `first` and `second` differ, ignoring the order of fields. */
function findDifference(first: Json | undefined, second: Json | undefined, pointer: string = ""): string | undefined {
  const isSameContainer = (isObject(first) && isObject(second)) || (Array.isArray(first) && Array.isArray(second));
  if (!isSameContainer) return isDeepStrictEqual(first, second) ? undefined : pointer;
  const firstChildren = new Map(Object.entries(first));
  const secondChildren = new Map(Object.entries(second));
  for (const name of new Set([...firstChildren.keys(), ...secondChildren.keys()])) {
    const difference = findDifference(firstChildren.get(name), secondChildren.get(name), pointerTo(pointer, name));
    if (difference !== undefined) return difference;
  }
  return undefined;
}

/** The idempotency layer of a payment provider, for the keys that a target forwards to the sink. */
export class ForwardedKeys {
  readonly #terms: SinkTerms;
  readonly #getTimeSeconds: () => number;
  readonly #records = new Map<string, KeyRecord>();

  constructor(terms: SinkTerms, getTimeSeconds: () => number) {
    this.#terms = terms;
    this.#getTimeSeconds = getTimeSeconds;
  }

  /** Returns the result for a whole request, or `undefined` if it has no key. A batch has several `requests`. */
  checkRequests(requests: KeyedRequest[]): KeyCheck | undefined {
    const checks = requests.map((request) => this.#checkRequest(request));
    const invalid = checks.find(({ result }) => result === "too-long" || result === "mismatch");
    if (invalid) return invalid;
    // A batch with any other item is accepted, and its duplicates are dropped.
    if (checks.every(({ result }) => result === "in-flight")) return checks[0];
    return checks.find(({ result }) => result === "replayed") ?? { result: "new" };
  }

  findRecord(request: KeyedRequest): KeyRecord | undefined {
    const record = this.#records.get(this.#getRecordName(request));
    const isLive = record && this.#getTimeSeconds() - record.createdAtSeconds < this.#terms.retentionSeconds;
    return isLive ? record : undefined;
  }

  /** Marks the unused keys of `requests` as in flight. The returned function ends that, and frees them unless `isKept`. */
  claimKeys(requests: KeyedRequest[], deliveryId: number): (isKept: boolean) => void {
    const claimed = new Map<string, KeyRecord>();
    for (const request of requests) {
      if (this.findRecord(request)) continue;
      const name = this.#getRecordName(request);
      const record = { deliveryId, request, createdAtSeconds: this.#getTimeSeconds(), isInFlight: true };
      this.#records.set(name, record);
      claimed.set(name, record);
    }
    return (isKept) => {
      for (const [name, record] of claimed) {
        record.isInFlight = false;
        if (!isKept) this.#records.delete(name);
      }
    };
  }

  #getRecordName({ account, route, key }: KeyedRequest): string {
    return JSON.stringify([account, key, this.#terms.otherBody === "replay" && route]);
  }

  #checkRequest(request: KeyedRequest): KeyCheck {
    if (request.key.length > MAX_KEY_LENGTH) return { result: "too-long", keyLength: request.key.length };
    const record = this.findRecord(request);
    if (!record) return { result: "new" };
    const firstDeliveryId = record.deliveryId;
    const difference =
      this.#terms.otherBody === "refuse"
        ? findDifference(record.request.getContent(), request.getContent())
        : undefined;
    if (difference !== undefined) return { result: "mismatch", firstDeliveryId, difference };
    return { result: record.isInFlight ? "in-flight" : "replayed", firstDeliveryId };
  }
}
