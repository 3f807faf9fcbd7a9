import type { Problem } from "../../base/problem.ts";

/** One request to a dependency, with its reply: a statement, a command, a delivery to the sink. */
export interface RoundTrip {
  /** The variable that names the dependency, or "sink". */
  dependency: string;
  /** Numbers the target's connections to that dependency. */
  connection: number;
  /** The command, or the statement without its literals. It has no value in it, so it may be shown. */
  name: string;
  /** It only prepares or checks a connection: a log-in, a PING, a statement that is described and not run. */
  isSetUp: boolean;
  /** The request, to be searched for a marker or a key. It is never shown. */
  text: string;
  /** The Redis keys that it may write, as `RedisKeys` names them. */
  writes: string[];
  /** Resolves when its connection has closed. */
  closed: Promise<void>;
}

export interface Answered {
  /** The start of the reply, to be searched like the request. */
  text: string;
  /** The connection is now inside a transaction. */
  isInTransaction: boolean;
}

/** `cut` closes the connection on both sides. While a promise is pending, all that follows on the connection waits. */
export type Decision = "pass" | "cut" | Promise<"pass" | "cut">;

export interface Interceptor {
  /** Before the dependency has seen any of the request. */
  onRequest?(trip: RoundTrip): Decision;
  /** After the dependency has done the work, and before the target has seen any of the reply. */
  onReply?(trip: RoundTrip, answered: Answered): Decision;
}

export interface AgeResult {
  agedCount: number;
  /** The keys with a TTL that the run created and no longer owns, which were left unchanged. */
  skippedCount: number;
}

/** The keys that this run owns in a Redis: a relayed command created them, and no other client has written them since. */
export interface RedisKeys {
  /** Is set if Redis refuses MONITOR, so that no key is owned. */
  readonly monitorProblem: Problem | undefined;
  /** The milliseconds that each key has left: Infinity with no expiry, and nothing if it is gone or not this run's. */
  timesLeft(keys: string[]): Promise<(number | undefined)[]>;
  /** As `timesLeft`, for the keys that exist and that the run does not own. */
  getUnownedTtls(keys: string[]): Promise<(number | undefined)[]>;
  /** Returns the keys that the run owns, including those that a script created without declaring them. */
  listOwnedKeys(): Promise<string[]>;
  /** Deletes those of `keys` that the run owns. */
  expire(keys: string[]): Promise<void>;
  /** Takes this much from the time that each has left. */
  age(seconds: number): Promise<AgeResult>;
}

/** Stands between the target and one of its dependencies. */
export interface Relay {
  /** The variable that names it. */
  readonly name: string;
  readonly kind: "postgres" | "redis" | "http" | "tcp";
  /** What the target is told. */
  readonly url: string;
  readonly keys?: RedisKeys;
  /** Aborts with a `Problem` when a message exceeds the relay's size limit. The run must then judge nothing. */
  readonly failureSignal: AbortSignal;
  /** Adds an interceptor, until the returned function is called. All are asked, and the first that does not pass decides. */
  intercept(interceptor: Interceptor): () => void;
  /** Cuts every connection, and each new one at once, until the returned function is called. */
  takeDown(): () => void;
  close(): Promise<void>;
}
