import type { Reply } from "./http.ts";
import type { Ledger } from "./ledger.ts";
import type { JobQueue } from "./queue.ts";

export interface Claim {
  /** Names the key, within its app. */
  id: string;
  fingerprint: string;
  /** Names the call. A call that outlives its claim cannot touch the next holder's. */
  token: string;
}

export interface Entry {
  fingerprint: string;
  /** Since the first call. */
  ageMs: number;
  /** Absent while the first call runs. */
  reply?: Reply;
  /** The first call has no reply, and its holder has stopped showing that it lives. */
  isAbandoned?: boolean;
}

/** All that idempotency needs from a store. */
export interface Keys {
  /** In one atomic step: takes the key for `keepMs` and returns nothing, or returns the entry that has it. */
  claim(claim: Claim, keepMs: number): Promise<Entry | undefined>;
  /** Stores the reply, and wakes the waiters. It leaves the key's lifetime alone, and never rejects. */
  finish(claim: Claim, reply: Reply): Promise<void>;
  /** Frees the key, and wakes the waiters. It never rejects. */
  release(claim: Claim): Promise<void>;
  /** Resolves when the key is no longer in flight, or after `timeoutMs`. */
  settled(id: string, timeoutMs: number): Promise<void>;
}

/** What the rest of the server keeps. */
export interface Records {
  /** Counts one call in a fixed window. */
  count(name: string, windowMs: number): Promise<{ count: number; resetMs: number }>;
  put(name: string, value: string, keepMs: number): Promise<void>;
  get(name: string): Promise<string | undefined>;
  /** Reads one of the lists that the ledger writes. */
  range(list: string, start: number, count: number): Promise<string[]>;
}

export interface Store extends Keys, Records {
  queue: JobQueue;
  ledger: Ledger;
  /** Moves the store's clock, for every replica that shares it. It returns how far ahead that now is. */
  advance(ms: number): Promise<number>;
  /** Resolves when every write that the store retries has landed. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** The store cannot be asked. Going ahead without it could send twice, so the call is refused. */
export class StoreDown extends Error {}
