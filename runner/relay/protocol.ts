import type { Described } from "./switchboard.ts";

export interface Request {
  length: number;
  /** Without this, the bytes are passed on and no interceptor is asked. */
  trip?: Described;
  /** The next request waits for its reply (`awaited`), or does not (`optional`), or it has none. */
  reply: "awaited" | "optional" | "none";
  /** The relay answers with this, and the dependency never sees the request. */
  ownAnswer?: Buffer;
  /** Runs just before the dependency gets the request. It may return a prelude: a request of the relay's own, to go first. */
  prepare?(): Promise<Buffer | undefined>;
}

export interface Reply {
  length: number;
  isInTransaction: boolean;
  /** Is set if this is not the response that is due. A push is passed on, and the response to a prelude is dropped. */
  kind?: "push" | "prelude";
}

/** Splits the bytes of one connection. `request` and `reply` give nothing until the bytes start with a whole one. */
export interface Protocol {
  request(bytes: Buffer): Request | undefined;
  reply(bytes: Buffer): Reply | undefined;
  /** How many bytes may be passed on, of those that came while no reply was due. */
  unasked(bytes: Buffer): number;
  /** The connection has no round trips any more, so its bytes are passed on as they come. */
  readonly isStream?: boolean;
  /** Is called when the connection to the dependency has closed. */
  close?(): void;
}
