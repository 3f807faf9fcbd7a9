import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import { only, type SendsEvent } from "../history/events.ts";
import type { Access } from "./access.ts";
import type { Call, Reply } from "./call.ts";
import type { Checking } from "./checking.ts";
import { isSuccess } from "./reply.ts";

/** What can be asked of a call's sends. They are counted when the run ends, if they can be seen at all. */
export class SendCheck {
  readonly #call: Call;
  readonly #by: Checking;

  constructor(call: Call, by: Checking) {
    this.#call = call;
    this.#by = by;
  }

  #expect(expected: Omit<SendsEvent, "type">): void {
    if (this.#by.isCounted) this.#by.record({ type: "expected-sends", ...expected });
  }

  /** It went out, with no more than this many deliveries to each that it reaches. */
  sentToEachAtMost(deliveries: number): void {
    const { marker, shape, reach = 1 } = this.#call.fields;
    this.#expect({ marker, least: [shape], most: [shape], maxDeliveries: reach * deliveries });
  }

  sentOnce(): void {
    this.sentAlongWith();
  }

  sentNothing(): void {
    if (!this.#call.fields.sharesCount) this.#expect({ marker: this.#call.marker, least: [], most: [] });
  }

  /** This call and the others were each sent, whether or not they have one marker. */
  sentAlongWith(...others: Call[]): void {
    const calls = [this.#call, ...others];
    for (const marker of new Set(calls.map((one) => one.marker))) {
      const fields = calls.filter((call) => call.marker === marker).map((call) => call.fields);
      const shapes = fields.map(({ shape }) => shape);
      const areRequestsEqual = new Set(fields.map(({ app, path }) => `${app} ${path}`)).size === 1;
      this.#expect({ marker, least: shapes, most: shapes, areRequestsEqual });
    }
  }
}

/** A look at the sends, for a scenario that must know before the run ends. */
export interface Sends {
  /** Waits until a call's send is seen, and returns how long after its reply that was. Returns nothing if it never is. */
  seen(reply: Reply): Promise<number | undefined>;
  /** How often a call's content has been sent by now. */
  soFar(call: Call): Promise<number>;
  /** Waits until the call of `reply` has been sent more than `sendCount` times, and returns whether it was in time. */
  waitUntilAbove(reply: Reply, sendCount: number): Promise<boolean>;
  /** Sends a call, and says whether that made a send, whatever its marker had made before. */
  causedBy(call: Call, label: string): Promise<{ reply: Reply; isSent: boolean }>;
  /** Takes a call that is never repeated as the measure of one send of its shape. */
  measureBy(control: Reply): Reply;
  /** The start of a call's first delivery to the sink. */
  contentOf(call: Call): string;
  /** How many requests of any kind the sink has had about `call`. */
  countRequests(call: Call): number;
  /** Whether any request to the sink has carried a forwarded key. */
  hasForwardedKey(): boolean;
  /** By route, the writes that the sink has had with no marker in them. */
  unmatched(): Map<string, number>;
}

/** How long a send may follow its reply, for a target whose control call's did by this much. */
export const settleMsAfter = (lagMs: number): number => (lagMs > 0 ? 2 * lagMs + tolerances.lagMarginMs : 0);

/** How long a send that is due is waited for. */
export const deliveryLimitMs = ({ config: { sink } }: Settings): number =>
  typeof sink === "object" && sink.waitSeconds ? sink.waitSeconds * 1000 : tolerances.deliveryMs;

export function sendsFor(access: Access): Sends {
  const { count, sink, history, settings } = access;
  const limitMs = deliveryLimitMs(settings);
  /** How long after a reply something became so, if it did in time. */
  const after = async ({ until }: Reply, isSo: () => Promise<unknown> | unknown): Promise<number | undefined> => {
    for (
      let restMs = 0;
      performance.now() < until + limitMs || restMs === 0;
      restMs = Math.min(2 * restMs + 5, tolerances.countPollMs)
    ) {
      if (restMs > 0) await sleep(restMs);
      if (await isSo()) return restMs === 0 ? 0 : performance.now() - until;
    }
    return undefined;
  };
  const allOf = async (marker: string): Promise<number> =>
    (sink?.tally.sumsOf(marker) ?? []).reduce(
      (all, sum) => all + (sink?.tally.countIn(sum, marker) ?? 0),
      (await count?.(marker)) ?? 0,
    );

  const countSends = async ({ marker, fields }: Call): Promise<number> => {
    const control = only("control", history.events).findLast(({ shape }) => shape === fields.shape);
    const [own = 0, unit] = await Promise.all([count?.(marker), control ? count?.(control.marker) : 1]);
    return Math.ceil(own / (unit || 1));
  };

  return {
    waitUntilAbove: async (reply, sendCount) =>
      (await after(reply, async () => (await countSends(reply.call)) > sendCount)) !== undefined,
    seen: (reply) => after(reply, () => count?.(reply.call.marker)),
    async causedBy(call, label) {
      const before = await allOf(call.marker);
      const reply = await call.send(label);
      const isSent =
        isSuccess(reply) && (await after(reply, async () => (await allOf(call.marker)) > before)) !== undefined;
      return { reply, isSent };
    },
    async soFar(call) {
      if (access.learnt.lagMs > 0) await sleep(settleMsAfter(access.learnt.lagMs));
      return countSends(call);
    },
    measureBy(control) {
      history.add({ type: "control", shape: control.call.fields.shape, marker: control.call.marker });
      return control;
    },
    contentOf: ({ marker }) => sink?.contentOf(marker) ?? "",
    countRequests: ({ marker }) => sink?.tally.deliveries(marker).length ?? 0,
    hasForwardedKey: () => only("delivery", history.events).some(({ keyCheck }) => keyCheck !== undefined),
    unmatched: () => new Map(sink?.tally.unmatched),
  };
}
