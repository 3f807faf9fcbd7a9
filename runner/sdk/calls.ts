import { randomUUID } from "node:crypto";
import { newMarker } from "../../base/random.ts";
import { wordingOf } from "../http/body.ts";
import { type Field, keysOf } from "./keys.ts";
import type { SdkRequest } from "./request.ts";
import type { Fault, PlannedCall, Script } from "./script.ts";

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface Attempt {
  request: SdkRequest;
  origin: string;
  keys: Field[];
  isReused: boolean;
  /** When it had arrived, and when its reply or its fault went out. */
  at: number;
  until: number;
  fault?: Fault;
  reply?: Reply;
  /** In a silence: true if the SDK stopped waiting, false if the hold expired first, undefined while it lasts. */
  hasTimedOut?: boolean;
}

export interface Call extends PlannedCall {
  marker: string;
  /** The caller's key. */
  key?: string;
  /** Each request of the call, as its first attempt and its repeats. Most calls make one request. */
  requests: Attempt[][];
  /** Which process of the driver made it. */
  process?: symbol;
  /** Why the SDK was not seen to be done with it. */
  unfinished?: string;
}

export const attemptsOf = ({ requests }: Call): Attempt[] => requests.flat();
export const wasMade = ({ requests }: Call): boolean => requests.length > 0;
export const keyValuesOf = ({ keys }: Attempt): string[] => [...new Set(keys.map(({ value }) => value))].sort();
export const isRead = ({ method }: SdkRequest): boolean => ["GET", "HEAD", "OPTIONS"].includes(method);

const routeOf = ({ method, path }: SdkRequest): string => `${method} ${wordingOf(path)}`;

/** How to tell an SDK's attempts from its other requests. */
export interface Wire {
  /** What `--key` gave. */
  key?: string;
  /** Its create call is a GET. Otherwise a GET with a marker is a lookup. */
  createsByGet: boolean;
}

/** The calls of one script, and which of them each request belongs to. */
export class CallLog {
  readonly calls: Call[];
  readonly #wire: Wire;
  requests = 0;
  /** When a request last came or was answered. */
  activeAt = 0;

  constructor(script: Script, wire: Wire) {
    this.#wire = wire;
    // Some APIs take only a UUID for a key.
    this.calls = script.map((planned) => ({
      ...planned,
      marker: planned.marker ?? newMarker(),
      key: planned.hasKey ? randomUUID() : undefined,
      requests: [],
    }));
  }

  /** An earlier call's marker may have leaked into a header or a field, so the body and the latest call come first. */
  #marked({ text, url, headers }: SdkRequest): Call | undefined {
    const others = Object.entries(headers).filter(([name]) => !/idempoten/.test(name) && name !== this.#wire.key);
    for (const part of [text, url, others.join()].map((one) => one.toLowerCase())) {
      const found = this.calls.findLast(({ marker }) => part.includes(marker));
      if (found) return found;
    }
    return undefined;
  }

  /** A repeat whose body was used up or garbled has no marker. */
  #repeated(attempt: Attempt): Call | undefined {
    const latest = this.calls.findLast(wasMade);
    const last = latest && attemptsOf(latest).at(-1);
    if (!last?.fault || routeOf(last.request) !== routeOf(attempt.request)) return undefined;
    const sharesKey = keyValuesOf(attempt).some((key) => keyValuesOf(last).includes(key));
    return sharesKey || attempt.request.text === "" ? latest : undefined;
  }

  /** Notes a request. If it is an attempt of a call, it is given the fault that is due. */
  add(request: SdkRequest, origin: string, isReused: boolean): { attempt: Attempt; call?: Call } {
    this.requests++;
    const at = performance.now();
    this.activeAt = at;
    const attempt: Attempt = { request, origin, keys: keysOf(request, this.#wire.key), isReused, at, until: at };
    if (isRead(request) && !this.#wire.createsByGet) return { attempt };
    const call = this.#marked(request) ?? this.#repeated(attempt);
    if (!call) return { attempt };

    // An SDK may give up on an attempt and leave its connection open.
    for (const held of this.calls.flatMap(attemptsOf)) {
      if (held.fault?.kind === "silence" && held.hasTimedOut === undefined) held.hasTimedOut = true;
    }
    const earlier = call.requests.findLast(([first]) => first && routeOf(first.request) === routeOf(request));
    if (earlier?.at(-1)?.fault) {
      attempt.fault = call.faults[earlier.length];
      earlier.push(attempt);
    } else {
      attempt.fault = earlier ? undefined : call.faults[0];
      call.requests.push([attempt]);
    }
    return { attempt, call };
  }
}
