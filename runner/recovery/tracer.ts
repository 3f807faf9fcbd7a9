import { SINK, type Step } from "../history/breaks.ts";
import type { Answered, Decision, Relay, RoundTrip } from "../relay/round-trip.ts";
import type { Call } from "../scenario/call.ts";
import type { Sink } from "../target/sink.ts";
import type { Steering } from "../target/sink-faults.ts";

/** Decides what becomes of a call's steps. Whatever it leaves out passes. */
export interface Steerer {
  onStep?(step: Step): void;
  onRequest?(step: Step, relay: Relay): Decision;
  onReply?(step: Step): Decision;
  onDelivery?(step: Step, hasForwardedKey: boolean): Steering | undefined;
}

export const isSameStep = (one: Step, other: Step): boolean =>
  one.dependency === other.dependency && one.name === other.name && one.nth === other.nth;

/** The steps that one call has caused so far. */
export class Trace {
  readonly steps: Step[] = [];
  /** The steps that do not name it, and have had no reply yet. */
  readonly waiting = new Set<Step>();
  /** All its steps at a relay that have had no reply yet. */
  readonly unanswered = new Set<Step>();
  /** The Redis keys that it wrote. */
  readonly writes = new Map<Relay, Set<string>>();
  readonly startedAt = performance.now();
  lastAt = this.startedAt;
  steerer: Steerer = {};
  readonly call: Call;
  readonly #of: Step["of"];

  constructor(call: Call, of: Step["of"]) {
    this.call = call;
    this.#of = of;
  }

  has(step: Step): boolean {
    return this.steps.some((one) => isSameStep(one, step));
  }

  add(dependency: string, name: string, isKnownByReply?: boolean): Step {
    const nth = this.steps.filter((one) => one.dependency === dependency && one.name === name).length + 1;
    const step = { dependency, name, nth, of: this.#of, isKnownByReply };
    this.steps.push(step);
    this.lastAt = performance.now();
    this.steerer.onStep?.(step);
    return step;
  }
}

const connectionOf = ({ dependency, connection }: RoundTrip): string => `${dependency} ${connection}`;
export const kindOf = ({ dependency, name }: Pick<Step, "dependency" | "name">): string => `${dependency} ${name}`;

/**
 * Tells which call each round trip belongs to: the one that it names, or whose transaction it is in, or else the one
 * that is moving, unless the target also makes it while idle.
 */
export class Tracer {
  /** The newest first, so that a repeat takes its key's traffic over. */
  readonly #traces: Trace[] = [];
  readonly #transactions = new Map<string, Trace>();
  readonly #open = new WeakMap<RoundTrip, { trace: Trace; step: Step }>();
  readonly #idle = new Set<string>();
  readonly #stops: (() => void)[];
  readonly #sink: Sink | undefined;
  #moving: Trace | undefined;
  #isIdle = false;

  constructor(relays: Relay[], sink: Sink | undefined) {
    this.#sink = sink;
    this.#stops = relays.map((relay) =>
      relay.intercept({
        onRequest: (trip) => this.#onRequest(trip, relay),
        onReply: (trip, answered) => this.#onReply(trip, answered),
      }),
    );
  }

  get hasIdleTraffic(): boolean {
    return this.#idle.size > 0;
  }

  /** When any call last made a step. */
  get lastAt(): number {
    return Math.max(...this.#traces.map(({ lastAt }) => lastAt));
  }

  /** Learns the pollers and heartbeats, which are all that the target does while `rest` lasts. */
  async learnIdle(rest: Promise<unknown>): Promise<void> {
    this.#isIdle = true;
    await rest;
    this.#isIdle = false;
  }

  /** Follows a call that is about to be sent. It is the moving one until the next is followed. */
  follow(call: Call, of: Step["of"] = "first call"): Trace {
    const trace = new Trace(call, of);
    this.#traces.unshift(trace);
    this.#moving = trace;
    this.#sink?.steer(call.marker, (route, hasForwardedKey) => {
      const step = trace.add(SINK, route);
      return trace.steerer.onDelivery?.(step, hasForwardedKey);
    });
    return trace;
  }

  /** A step that is still unanswered when its call is over is a worker's wait for the next job. */
  forgetWaits(trace: Trace): void {
    for (const step of trace.waiting) {
      this.#idle.add(kindOf(step));
      trace.steps.splice(trace.steps.indexOf(step), 1);
    }
    trace.waiting.clear();
  }

  /** From now on several calls move at once, so only what names a call is its own. */
  letAllMove(): void {
    this.#moving = undefined;
  }

  close(): void {
    for (const stop of this.#stops) stop();
  }

  #namedIn(text: string): Trace | undefined {
    return this.#traces.find(({ call }) => call.isNamedIn(text));
  }

  #onRequest(trip: RoundTrip, relay: Relay): Decision {
    if (trip.isSetUp) return "pass";
    if (this.#isIdle) this.#idle.add(kindOf(trip));
    const named = this.#namedIn(trip.text);
    const trace =
      named ?? this.#transactions.get(connectionOf(trip)) ?? (this.#idle.has(kindOf(trip)) ? undefined : this.#moving);
    if (!trace) return "pass";
    const step = trace.add(trip.dependency, trip.name);
    trace.unanswered.add(step);
    if (!named) trace.waiting.add(step);
    trace.writes.set(relay, new Set([...(trace.writes.get(relay) ?? []), ...trip.writes]));
    this.#open.set(trip, { trace, step });
    return trace.steerer.onRequest?.(step, relay) ?? "pass";
  }

  #onReply(trip: RoundTrip, { text, isInTransaction }: Answered): Decision {
    const open = this.#open.get(trip);
    const known = open?.trace.steps.includes(open.step) ? open : undefined;
    const trace = known?.trace ?? (trip.isSetUp ? undefined : this.#namedIn(text));
    if (!isInTransaction) this.#transactions.delete(connectionOf(trip));
    else if (trace) this.#transactions.set(connectionOf(trip), trace);
    if (!trace) return "pass";
    const step = known?.step ?? trace.add(trip.dependency, trip.name, true);
    trace.waiting.delete(step);
    trace.unanswered.delete(step);
    trace.lastAt = performance.now();
    return trace.steerer.onReply?.(step) ?? "pass";
  }
}
