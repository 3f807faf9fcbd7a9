import { stringify } from "lossless-json";
import { prettifyError } from "zod";
import { Problem } from "../../base/problem.ts";
import {
  DEFAULT_SINK_TERMS,
  mergeSinkTerms,
  type SinkOptions,
  type SinkTerms,
  sinkOptionsSchema,
} from "../config/sink-options.ts";
import type { DeliveryEvent } from "../history/events.ts";
import { History } from "../history/history.ts";
import { Tally } from "../history/tally.ts";
import { type Habits, type Parts, partsOf } from "./aliases.ts";
import { ForwardedKeys, type KeyedRequest, type KeyRecord } from "./forwarded-keys.ts";
import { type Hold, newHold } from "./hold.ts";
import { findKeyedRequests } from "./keyed-requests.ts";
import { MarkerIndex } from "./marker-index.ts";
import type { Readable } from "./mentions.ts";
import { createIndeterminateError, createKeyError, createRefusal, type SinkError } from "./sink-errors.ts";
import { chooseSteering, type Ending, type Watch } from "./sink-faults.ts";

/** A request as it reaches the sink. */
export interface Arrival
  extends Readable,
    Pick<DeliveryEvent, "route" | "key" | "account" | "isApart" | "isUnrouted" | "isUncounted"> {
  /** It is a call to /hold, which is no send. */
  isPause?: boolean;
  /** The name or pointer of a body field that holds a forwarded key. */
  keyField?: string;
  /** Resolves if its sender hangs up. */
  gone?: Promise<undefined>;
  /** Does the work, and resolves with the id of what it made. `keyRecord` is that of its forwarded key. */
  work?(marker: string | undefined, keyRecord: KeyRecord | undefined): Promise<string | undefined>;
}

export type SinkResponse = "sent" | "cut" | SinkError;

interface Attribution {
  /** The first marker in the request, even if that marker is muted. */
  marker?: string;
  isBefore: boolean;
}

const KEPT_CHARACTERS = 16 * 1024;
const NEVER = new Promise<undefined>(() => {});

function inProcess(content: unknown): Arrival {
  return { route: "deliver", head: "", body: typeof content === "string" ? content : (stringify(content) ?? "") };
}

/** Stands in for the target's downstream. It counts, holds and fails sends, by the markers in them. */
export class Sink {
  readonly #watches = new Map<string, Watch>();
  readonly #markers = new MarkerIndex((marker) => this.#watches.has(marker));
  readonly #ownTerms: SinkTerms;
  #terms: SinkTerms;
  #keys: ForwardedKeys;
  #heard: Parts[] | undefined;
  #history = new History();
  #tally = new Tally();

  constructor(options: SinkOptions = {}) {
    const { data, error } = sinkOptionsSchema.safeParse(options);
    if (error) throw new Problem(`The options of \`new Sink()\` are not valid:\n${prettifyError(error)}`);
    this.#ownTerms = mergeSinkTerms(DEFAULT_SINK_TERMS, data);
    this.#terms = this.#ownTerms;
    this.#keys = this.#createKeyStore();
  }

  /**
   * For a target in this process: call it at the moment of a real send. It rejects with the `status` that a downstream
   * would answer, or with the `code` ECONNRESET. Only `refusalStatus` promises that the send was not made. `key` is the
   * idempotency key that the target forwards to its downstream, if it has one.
   */
  readonly deliver = async (content: unknown, { key }: { key?: string } = {}): Promise<void> => {
    const response = await this.receive({ ...inProcess(content), key });
    if (response === "sent") return;
    if (response === "cut")
      throw Object.assign(new Error("onceproof closed the connection on purpose."), { code: "ECONNRESET" });
    throw Object.assign(new Error(response.message), { status: response.status });
  };

  /** For a target in this process that only queues its sends: call it after claiming the key. */
  readonly hold = async (content: unknown): Promise<void> => {
    await this.receive({ ...inProcess(content), isPause: true });
  };

  /** Starts a run. The terms in `config` replace those of the constructor's options. */
  open(history: History, config: Partial<SinkTerms> = {}): void {
    const tally = new Tally();
    history.follow((event) => tally.apply(event));
    this.#history = history;
    this.#tally = tally;
    this.#terms = mergeSinkTerms(this.#ownTerms, config);
    this.#keys = this.#createKeyStore();
    history.add({ type: "sink-terms", ...this.#terms });
  }

  #createKeyStore(): ForwardedKeys {
    return new ForwardedKeys(this.#terms, () => this.#tally.getTargetSeconds(performance.now()));
  }

  get refusalStatus(): number {
    return this.#terms.refusalStatus;
  }

  /** The 5xx statuses that the sink gives after it has done the work. */
  get indeterminateStatuses(): [number, ...number[]] {
    return [500, 502, 503, 504].filter((status) => status !== this.#terms.refusalStatus) as [number, ...number[]];
  }

  /** What has reached it in this run so far. */
  get tally(): Tally {
    return this.#tally;
  }

  watch(marker: string): Watch {
    const watch = this.#watches.get(marker) ?? { refusalCount: 0 };
    this.#watches.set(marker, watch);
    return watch;
  }

  contentOf(marker: string): string {
    return this.#watches.get(marker)?.content?.toString() ?? "";
  }

  holdNext(marker: string): Hold {
    const watch = this.watch(marker);
    const [hold, { keep, letThrough }] = newHold(() => {
      watch.next = undefined;
    });
    watch.next = async (delivery, isAlone, gone) =>
      isAlone
        ? keep(gone, (wasAbandoned) => this.#history.add({ type: "release", delivery, wasAbandoned }))
        : letThrough();
    return hold;
  }

  /** Gives each delivery of `marker` the fault `ending`, until the returned function is called. */
  injectFault(marker: string, ending: Ending): () => void {
    const watch = this.watch(marker);
    watch.fault = ending;
    return () => {
      watch.fault = undefined;
    };
  }

  steer(marker: string, steer: Watch["steer"]): void {
    this.watch(marker).steer = steer;
  }

  /** Counts nothing for a marker until the returned function is called. */
  mute(marker: string, habits: Habits): () => void {
    const watch = Object.assign(this.watch(marker), { isMuted: true, habits });
    return () => {
      watch.isMuted = false;
    };
  }

  /** Takes this text for the marker from now on. */
  alias(text: string, marker: string, habits: Habits): void {
    this.#markers.addAlias(text, marker, habits);
  }

  /** Gathers every request that could be a send, until it is stopped. */
  listen(): { heard: Parts[]; stop(): void } {
    const heard: Parts[] = [];
    this.#heard = heard;
    const stop = (): void => {
      this.#heard = undefined;
    };
    return { heard, stop };
  }

  /** Returns the calls that `arrival` belongs to. `isBefore`: it was caused by their `before` requests. */
  #attributeArrival(arrival: Arrival): Pick<DeliveryEvent, "mentions" | "batches"> & Attribution {
    let parts: Parts | undefined;
    const getParts = (): Parts => {
      parts ??= partsOf(arrival);
      return parts;
    };
    if (!arrival.isPause && !arrival.isUncounted) this.#heard?.push(getParts());
    const { mentions: allMentions, batches } = this.#markers.findMentions(arrival, getParts);
    const mentions = allMentions.filter(({ marker }) => {
      const { isMuted, habits } = this.watch(marker);
      return !isMuted && !(habits?.foreign.size && habits.foreign.has(getParts().kind));
    });
    const isBefore = allMentions.length > 0 && mentions.length === 0;
    return { mentions, batches, marker: allMentions[0]?.marker, isBefore };
  }

  async #doWork(arrival: Arrival, { marker, isBefore }: Attribution, keyRecord?: KeyRecord): Promise<void> {
    const issuedId = await arrival.work?.(marker, keyRecord);
    if (issuedId && marker && !arrival.isUncounted) this.#markers.addIssuedId(issuedId, marker, isBefore);
  }

  /** Takes one request, and resolves with how to answer it. A fault meant for one call never meets another. */
  async receive(arrival: Arrival): Promise<SinkResponse> {
    const { route, key, account, head, body, isPause, isApart, isUnrouted, gone = NEVER } = arrival;
    const { mentions, batches, ...attribution } = this.#attributeArrival(arrival);
    const keyedRequests = isPause ? [] : findKeyedRequests(arrival, mentions);
    const keyCheck = this.#keys.checkRequests(keyedRequests);
    const keyError = createKeyError(keyCheck);

    const isLookup = this.#tally.isLookup({ route, outcome: isPause ? "paused" : "sent" });
    const watches = [...new Set(isLookup || keyError ? [] : mentions.map(({ marker }) => this.watch(marker)))];
    const steering = isPause ? undefined : chooseSteering(watches, route, keyCheck !== undefined);
    const isRefused = steering?.ending === "failed";
    const id = this.#history.newId();
    this.#history.add({
      type: "delivery",
      id,
      route,
      outcome: keyError ? "rejected" : isPause ? "paused" : isRefused ? "failed" : "sent",
      mentions,
      batches,
      key,
      keyCheck,
      account,
      isApart,
      isUnrouted,
      isUncounted: arrival.isUncounted || attribution.isBefore,
    });
    if (keyError) return keyError;

    const finishKeys = this.#keys.claimKeys(keyedRequests, id);
    const keyRecord = keyedRequests.length === 1 ? this.#keys.findRecord(keyedRequests[0] as KeyedRequest) : undefined;
    const work = isRefused ? undefined : this.#doWork(arrival, attribution, keyRecord);
    for (const watch of watches) {
      const { next } = watch;
      watch.content ??= Buffer.from(`${head}\n${body}`.slice(0, KEPT_CHARACTERS));
      watch.next = undefined;
      await next?.(id, watches.length === 1, gone);
    }
    const [, laterEnding] = await Promise.all([work, Promise.race([steering?.after, gone])]);
    finishKeys(!isRefused);

    const ending = laterEnding ?? steering?.ending ?? "sent";
    if (ending === "silent") return gone.then(() => "cut");
    if (typeof ending === "number") return createIndeterminateError(ending);
    if (ending !== "failed") return ending;
    for (const watch of watches) watch.refusalCount++;
    return createRefusal(this.#terms.refusalStatus);
  }
}
