import { type DeliveryEvent, isReadRoute, type KeyCheck, type Mention, type RunEvent, type Timed } from "./events.ts";
import { inEveryItem, itemsAround } from "./pointers.ts";

/** A request from the target to the sink, as a report shows it. It was held from `at` to `until`. */
export interface Delivery {
  type: "delivery";
  marker: string;
  at: number;
  until: number;
  held: boolean;
  /**
   * Only `sent` is counted. `paused` is a call to `/hold`, and a `repeat` has the forwarded key of an earlier send.
   * `abandoned` is only in the reports of 0.3.0 and earlier.
   */
  outcome: DeliveryEvent["outcome"] | "abandoned" | "repeat" | "lookup" | "uncounted";
  /** Present if the outcome is `rejected`. */
  keyCheck?: KeyCheck["result"];
  /** The target closed the connection while the delivery was held. The downstream does the work all the same. */
  isAbandoned?: boolean;
  /** Present where each route is counted apart. */
  route?: string;
}

/** A delivery with what became of it, and the target's time when it came, in seconds. */
type Receipt = Timed<DeliveryEvent> & Pick<Delivery, "until" | "held" | "isAbandoned"> & { time: number };

const MAX_ROUTES = 100;

const keyOf = (receipt: Receipt, { field }: Mention): string | undefined => field?.key ?? receipt.key;

const sumOf = ({ isApart, route }: Receipt): string => (isApart ? route : "");

function append<T>(lists: Map<string, T[]>, name: string, item: T): void {
  const list = lists.get(name) ?? [];
  lists.set(name, list);
  if (list.at(-1) !== item) list.push(item);
}

/** Counts what a real downstream would have done with the requests that the sink got. */
export class Tally {
  #keySeconds = Number.POSITIVE_INFINITY;
  readonly #byMarker = new Map<string, Receipt[]>();
  readonly #byKey = new Map<string, Receipt[]>();
  readonly #batches = new Set<string>();
  readonly #byId = new Map<number, Receipt>();
  #hasWrites = false;
  #aheadSeconds = 0;
  /** By route, the writes that had no marker. */
  readonly unmatched = new Map<string, number>();
  longestHoldMs = 0;

  /** Returns the target's time, in seconds, at the history's time `timestampMs`. */
  getTargetSeconds(timestampMs: number): number {
    return this.#aheadSeconds + timestampMs / 1000;
  }

  /** Requests of any kind, with a marker or not. */
  get heard(): number {
    return this.#byId.size;
  }

  /** Takes a history's events, in order. */
  apply(event: RunEvent): void {
    if (event.type === "sink-terms") this.#keySeconds = event.retentionSeconds;
    if (event.type === "clock") this.#aheadSeconds += event.seconds;
    if (event.type === "paused") this.longestHoldMs = Math.max(this.longestHoldMs, event.ms);
    if (event.type === "delivery")
      this.#add({ ...event, until: event.at, held: false, time: this.getTargetSeconds(event.at) });
    if (event.type !== "release") return;
    const receipt = this.#byId.get(event.delivery) as Receipt;
    Object.assign(receipt, { held: true, until: event.at }, event.wasAbandoned && { isAbandoned: true });
    this.longestHoldMs = Math.max(this.longestHoldMs, event.at - receipt.at);
  }

  #add(receipt: Receipt): void {
    this.#byId.set(receipt.id, receipt);
    const isWrite = receipt.outcome !== "paused" && !receipt.isUncounted && !isReadRoute(receipt.route);
    if (receipt.mentions.length === 0 && isWrite) {
      const route =
        this.unmatched.has(receipt.route) || this.unmatched.size < MAX_ROUTES ? receipt.route : "other routes";
      this.unmatched.set(route, (this.unmatched.get(route) ?? 0) + 1);
    }
    this.#hasWrites ||= receipt.mentions.length > 0 && isWrite;
    for (const batch of receipt.batches) this.#batches.add(`${receipt.route} ${batch}`);
    for (const mention of receipt.mentions) {
      append(this.#byMarker, mention.marker, receipt);
      const key = keyOf(receipt, mention);
      if (key) append(this.#byKey, `${receipt.route} ${key}`, receipt);
    }
  }

  /** Some gateways send on a GET. But for a target that sends by writing, a GET only looks something up. */
  isLookup(receipt: Pick<Receipt, "route" | "outcome">): boolean {
    return this.#hasWrites && isReadRoute(receipt.route) && receipt.outcome !== "paused";
  }

  /** Whether an earlier send had this one's forwarded key, and the key still lived. */
  #isRepeat(receipt: Receipt, mention: Mention, byAccount: boolean): boolean {
    const key = keyOf(receipt, mention);
    if (!key) return false;
    let owner: Receipt | undefined;
    for (const one of this.#byKey.get(`${receipt.route} ${key}`) ?? []) {
      if (one.outcome !== "sent" || (byAccount && one.account !== receipt.account)) continue;
      if (!owner || one.time - owner.time >= this.#keySeconds) owner = one;
      if (one === receipt) break;
    }
    const first = receipt.mentions.find((one) => keyOf(receipt, one) === key);
    return owner !== receipt || first?.field?.pointer !== mention.field?.pointer;
  }

  #carriedOut(receipt: Receipt, marker: string, byAccount: boolean = false): Mention[] {
    if (receipt.outcome !== "sent" || receipt.isUncounted || this.isLookup(receipt)) return [];
    return receipt.mentions.filter((one) => one.marker === marker && !this.#isRepeat(receipt, one, byAccount));
  }

  /** The sums in which a marker has deliveries: one for each route that is counted apart, and one for all others. */
  sumsOf(marker: string): string[] {
    return [...new Set(this.#byMarker.get(marker)?.map(sumOf))];
  }

  /** The largest of a marker's sums. `byAccount` keeps the forwarded keys of different credentials apart. */
  count(marker: string, byAccount: boolean = false): number {
    return Math.max(0, ...this.sumsOf(marker).map((sum) => this.countIn(sum, marker, byAccount)));
  }

  /**
   * A request is one delivery, and in a batch each item is. An item may name its marker in several fields, so a batch
   * counts by its most frequent one.
   */
  countIn(sum: string, marker: string, byAccount: boolean = false): number {
    let requests = 0;
    const lists = new Map<string, Map<string, Set<string>>>();
    for (const [nth, receipt] of (this.#byMarker.get(marker) ?? []).entries()) {
      if (sumOf(receipt) !== sum) continue;
      const mentions = this.#carriedOut(receipt, marker, byAccount);
      let isBatch = false;
      for (const { pointer } of mentions) {
        const listOf = (item: string): string => `${receipt.route} ${inEveryItem(item)}`;
        const item = itemsAround(pointer).findLast((one) => this.#batches.has(listOf(one)));
        if (item === undefined) continue;
        isBatch = true;
        const fields = lists.get(listOf(item)) ?? new Map<string, Set<string>>();
        const items = fields.get(inEveryItem(pointer)) ?? new Set();
        lists.set(listOf(item), fields.set(inEveryItem(pointer), items.add(`${nth} ${item}`)));
      }
      if (mentions.length > 0 && !isBatch) requests++;
    }
    const largest = (fields: Map<string, Set<string>>): number =>
      Math.max(...[...fields.values()].map(({ size }) => size));
    return [...lists.values()].reduce((all, fields) => all + largest(fields), requests);
  }

  deliveries(marker: string): Delivery[] {
    return (this.#byMarker.get(marker) ?? []).map((receipt) => {
      const { at, until, held, isAbandoned, keyCheck, isApart, isUncounted, route } = receipt;
      const isDropped = receipt.outcome === "sent" && this.#carriedOut(receipt, marker).length === 0;
      const outcome = this.isLookup(receipt)
        ? "lookup"
        : !isDropped
          ? receipt.outcome
          : isUncounted
            ? "uncounted"
            : "repeat";
      return {
        type: "delivery",
        marker,
        at,
        until,
        held,
        outcome,
        ...(outcome === "rejected" && { keyCheck: keyCheck?.result }),
        ...(isAbandoned && { isAbandoned }),
        ...(isApart && { route }),
      };
    });
  }
}
