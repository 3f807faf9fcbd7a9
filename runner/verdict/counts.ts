import { only, type SendsEvent } from "../history/events.ts";
import type { RunRecord } from "./record.ts";

/** The deliveries of every marker, from the sink or from `effects`, and what one send amounts to. */
export class Counts {
  readonly #record: RunRecord;
  readonly #controls: Map<string, string>;
  /** For `effects`, the most that was ever seen: a restart may wipe what it reads. */
  readonly #counts = new Map<string, number>();

  constructor(record: RunRecord) {
    this.#record = record;
    this.#controls = new Map(only("control", record.events).map(({ shape, marker }) => [shape, marker]));
    for (const { marker, count } of only("count", record.events)) {
      this.#counts.set(marker, Math.max(count, this.#counts.get(marker) ?? 0));
    }
  }

  readonly deliveries = (marker: string): number => {
    const { plan, tally } = this.#record;
    if (plan.counter === "sink" && !this.#counts.has(marker)) this.#counts.set(marker, tally.count(marker));
    return this.#counts.get(marker) ?? 0;
  };

  /** The deliveries in one send of this shape. */
  readonly unit = (shape: string): number => {
    const control = this.#controls.get(shape);
    return control === undefined ? 1 : this.deliveries(control);
  };

  least({ least, maxDeliveries }: SendsEvent): number {
    return least.reduce((sum, shape) => sum + (maxDeliveries ? 1 : this.unit(shape)), 0);
  }

  most({ most, maxDeliveries }: SendsEvent): number {
    return most.reduce((sum, shape) => sum + (maxDeliveries ?? Math.max(1, this.unit(shape))), 0);
  }

  /** A downstream may keep the forwarded keys of two accounts apart, so that is assumed before a send is missed. */
  isShort(expected: SendsEvent): boolean {
    const { plan, tally, isCountSaturated } = this.#record;
    // A count that stops at 1 shows only whether a marker was sent at all.
    const least = Math.min(this.least(expected), isCountSaturated ? 1 : Number.POSITIVE_INFINITY);
    return (
      this.deliveries(expected.marker) < least &&
      (plan.counter !== "sink" || tally.count(expected.marker, true) < least)
    );
  }
}
